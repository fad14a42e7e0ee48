#include "sandbox/cgroup.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "sandbox/probe/probe.h"
#include "sandbox/watchdog.h"

#include <errno.h>
#include <inttypes.h>

/* A cgroup that hands out controllers may hold no process itself, so the server lives in this. */
#define LEAF "server"
/* Below the state folder: tells `doctor` which cgroup the server took. */
#define NOTE "sandbox/cgroup"

/* Set once, before there are threads. */
static char *claimed_folder;

/* Empty if the file can't be read. */
static struct string_list read_parts(const char *folder, const char *name, const char *separators) {
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer text = {0};
    struct string_list parts = {0};
    struct error ignored;
    if (file_read(path, MB, &text, &ignored))
        string_list_split(&parts, buffer_text(&text), separators);
    return parts;
}

static size_t count_processes(const char *folder) {
    AUTO_STRINGS struct string_list processes = read_parts(folder, "cgroup.procs", "\n");
    return processes.count;
}

static bool write_text(const char *folder, const char *name, const char *text) {
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    return fd >= 0 && os_write(fd, text, strlen(text));
}

static bool write_number(const char *folder, const char *name, int64_t number) {
    AUTO_FREE char *text = text_format("%" PRId64, number);
    return write_text(folder, name, text);
}

bool cgroup_claim(const char *folder) {
    enum { THIS_PROCESS = 0 };
    AUTO_STRINGS struct string_list controllers = read_parts(folder, "cgroup.controllers", " \n");
    AUTO_FREE char *leaf = path_join(folder, LEAF);
    return string_list_has(&controllers, "memory") && string_list_has(&controllers, "pids") &&
           count_processes(folder) == 1 && (os_make_folder(leaf) || errno == EEXIST) &&
           write_number(leaf, "cgroup.procs", THIS_PROCESS) &&
           write_text(folder, "cgroup.subtree_control", "+memory +pids");
}

bool cgroup_is_claimed(const char *folder) {
    AUTO_FREE char *leaf = path_join(folder, LEAF);
    return count_processes(leaf) > 0;
}

static bool set_limits(const char *folder, const struct limits *limits) {
    enum { THE_HELPER = 1 };
    if (limits->processes > 0 && !write_number(folder, "pids.max", limits->processes + THE_HELPER))
        return false;
    if (limits->memory_bytes == 0)
        return true;
    /* Older kernels, and those without swap, lack these two. */
    write_number(folder, "memory.swap.max", 0);
    write_number(folder, "memory.oom.group", 1);
    return write_number(folder, "memory.max", limits->memory_bytes);
}

char *cgroup_make(const char *claimed, int64_t process, const struct limits *limits) {
    AUTO_FREE char *unique = random_hex(6);
    AUTO_FREE char *folder = text_format("%s/run-%s", claimed, unique);
    if (!os_make_folder(folder))
        return NULL;
    if (set_limits(folder, limits) && write_number(folder, "cgroup.procs", process))
        return STEAL(folder);
    cgroup_remove(folder);
    return NULL;
}

static bool has_happened(const char *folder, const char *name, const char *event) {
    AUTO_STRINGS struct string_list words = read_parts(folder, name, " \n");
    for (size_t i = 0; i + 1 < words.count; i += 2)
        if (text_equal(words.items[i], event))
            return !text_equal(words.items[i + 1], "0");
    return false;
}

bool cgroup_check(const char *folder, const struct limits *limits, struct error *err) {
    if (has_happened(folder, "memory.events", "oom"))
        return watchdog_memory_error(limits, err);
    return !has_happened(folder, "pids.events", "max") || watchdog_processes_error(limits, err);
}

void cgroup_remove(const char *folder) {
    enum { MOST_TRIES = 200, PAUSE_MS = 5 };
    AUTO_FREE char *above = path_parent(folder);
    AUTO_DIR struct dir *parent = dir_open(above);
    /* It is busy only while processes that the kernel killed are still on their way out. */
    for (int tries = 0; parent && tries < MOST_TRIES; tries++) {
        if (dir_remove_child(parent, path_name(folder)) || errno != EBUSY)
            return;
        os_sleep_ms(PAUSE_MS);
    }
}

void sandbox_claim_cgroup(const char *state) {
    AUTO_STRINGS struct string_list lines = read_parts("/proc/self", "cgroup", "\n");
    for (size_t i = 0; !claimed_folder && i < lines.count; i++) {
        if (!text_starts_with(lines.items[i], "0::/"))
            continue;
        AUTO_FREE char *folder = path_join("/sys/fs/cgroup", lines.items[i] + strlen("0::/"));
        if (cgroup_claim(folder))
            claimed_folder = STEAL(folder);
    }

    AUTO_FREE char *note = path_join(state, NOTE);
    AUTO_FREE char *parent = path_parent(note);
    struct error ignored;
    if (!claimed_folder || !folder_make(parent, &ignored) ||
        !file_replace(note, claimed_folder, strlen(claimed_folder), SURVIVE_CRASH, &ignored))
        os_remove_file(note);
}

const char *cgroup_of_server(void) {
    return claimed_folder;
}

bool cgroup_is_in_use(const char *state) {
    AUTO_STRINGS struct string_list noted = read_parts(state, NOTE, "\n");
    return claimed_folder || (noted.count == 1 && cgroup_is_claimed(noted.items[0]));
}
