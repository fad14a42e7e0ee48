#include "sandbox/held_files.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { BLOCK_BYTES = 512 };

struct scan {
    struct held_list list;
    /* Of the host's /dev/shm, unless the run's folders are there too; else 0. */
    uint64_t shm_device;
};

/* Calls `take` with the words of each line that holds `sign`. */
static void read_table(const char *path, const char *sign,
                       void (*take)(void *context, char **words, size_t count), void *context) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        if (!strstr(line, sign))
            continue;
        AUTO_STRINGS struct string_list words = {0};
        string_list_split(&words, line, " \n");
        take(context, words.items, words.count);
    }
    fclose(file);
}

static uint64_t decimal(const char *word) {
    return strtoull(word, NULL, 10);
}

/* Reads two numbers in hexadecimal, with one character between them. */
static void read_pair(const char *word, uint64_t *first, uint64_t *second) {
    char *end = NULL;
    *first = strtoull(word, &end, 16);
    *second = *end ? strtoull(end + 1, NULL, 16) : 0;
}

static bool is_in_memory(const struct scan *scan, const char *name, uint64_t device) {
    return text_starts_with(name, "/memfd:") || text_equal(name, "/dev/zero") ||
           text_starts_with(name, "[anon_shmem:") || device == scan->shm_device;
}

static void add_file(struct scan *scan, struct held_file file) {
    /* On btrfs and overlayfs, a mapping and a descriptor name different devices for one file. */
    if (!file.in_memory)
        file.device = 0;
    held_list_add(&scan->list, file);
}

/* `link` is the file's entry in /proc, and `name` is what that points to. */
static bool add_exactly(struct scan *scan, const char *link, const char *name) {
    struct stat file;
    if (stat(link, &file) != 0)
        return false;
    bool in_memory = is_in_memory(scan, name, file.st_dev);
    if (S_ISREG(file.st_mode) && (in_memory || file.st_nlink == 0))
        add_file(scan, (struct held_file){in_memory, file.st_dev, file.st_ino, true,
                                          (uint64_t)file.st_blocks * BLOCK_BYTES});
    return true;
}

static void add_open_files(struct scan *scan, pid_t member) {
    AUTO_FREE char *folder = text_format("/proc/%d/fd", member);
    DIR *descriptors = opendir(folder);
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char name[PATH_MAX];
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, name, sizeof name - 1);
        name[LARGER(length, 0)] = '\0';
        if (!strstr(name, " (deleted)") && !text_starts_with(name, "/dev/shm/"))
            continue;
        AUTO_FREE char *link = path_join(folder, entry->d_name);
        add_exactly(scan, link, name);
    }
    closedir(descriptors);
}

struct mapper {
    struct scan *scan;
    pid_t member;
};

/* Only root may ask for the size of a file that is mapped and no longer open. */
static void add_mapping(void *context, char **words, size_t count) {
    enum { RANGE, MODE, OFFSET, DEVICE, INODE, NAME };
    const struct mapper *mapper = context;
    if (count <= NAME || text_starts_with(words[NAME], "/SYSV"))
        return;
    uint64_t start, end, major, minor;
    read_pair(words[RANGE], &start, &end);
    read_pair(words[DEVICE], &major, &minor);
    uint64_t device = makedev((unsigned)major, (unsigned)minor);
    bool in_memory = is_in_memory(mapper->scan, words[NAME], device);
    if (!in_memory && !text_equal(words[count - 1], "(deleted)"))
        return;
    AUTO_FREE char *link =
        text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapper->member, start, end);
    uint64_t reach = strtoull(words[OFFSET], NULL, 16) + (end - start);
    if (!add_exactly(mapper->scan, link, words[NAME]))
        add_file(mapper->scan,
                 (struct held_file){in_memory, device, decimal(words[INODE]), false, reach});
}

struct segments {
    const struct process_tree *tree;
    uint64_t bytes;
};

static void add_segment(void *context, char **words, size_t count) {
    enum { CREATOR = 4, RESIDENT = 14, SWAPPED };
    struct segments *segments = context;
    for (size_t i = 0; count > SWAPPED && i < segments->tree->count; i++)
        if ((uint64_t)segments->tree->members[i] == decimal(words[CREATOR]))
            segments->bytes += decimal(words[RESIDENT]) + decimal(words[SWAPPED]);
}

static void take_kilobytes(void *bytes, char **words, size_t count) {
    if (count > 1)
        *(uint64_t *)bytes = decimal(words[1]) * KB;
}

/* What the whole machine has used up since the best moment of this run. */
static struct held_bytes measure_growth(struct held_files *held) {
    uint64_t shared = 0;
    read_table("/proc/meminfo", "Shmem:", take_kilobytes, &shared);
    uint64_t free = 0;
    if (!os_free_disk_bytes(held->folder, &free))
        free = held->most_free;
    held->least_shared = SMALLER(held->least_shared, shared);
    held->most_free = LARGER(held->most_free, free);
    return (struct held_bytes){shared - held->least_shared, held->most_free - free};
}

void held_files_begin(struct held_files *held) {
    held->least_shared = UINT64_MAX;
    measure_growth(held);
}

static uint64_t device_of(const char *path) {
    struct stat folder;
    return stat(path, &folder) == 0 ? folder.st_dev : 0;
}

struct held_bytes held_files_weigh(struct held_files *held, const struct process_tree *tree) {
    uint64_t shm_device = device_of("/dev/shm");
    struct scan scan = {.shm_device = shm_device == device_of(held->folder) ? 0 : shm_device};
    for (size_t i = 0; i < tree->count; i++) {
        add_open_files(&scan, tree->members[i]);
        /* A shared mapping's mode ends in "s". */
        AUTO_FREE char *maps = text_format("/proc/%d/maps", tree->members[i]);
        read_table(maps, "-s ", add_mapping, &(struct mapper){&scan, tree->members[i]});
    }
    struct segments segments = {tree, 0};
    if (held->shares_segments)
        read_table("/proc/sysvipc/shm", "", add_segment, &segments);
    struct held_bytes total = held_list_total(&scan.list, measure_growth(held));
    total.memory += segments.bytes;
    return total;
}
