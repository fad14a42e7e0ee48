#include "sandbox/watchdog.h"

#include "base/memory.h"
#include "base/os/dir.h"
#include "base/os/system.h"
#include "policy/disk_floor.h"

enum {
    LOOK_EVERY_MS = 100,
    /* A walk is slow, so between walks the disk's free space tells whether one is called for. */
    WALK_EVERY_MS = 2000,
    WALK_REST_FACTOR = 50,
    DEEPEST = 64,
    /* Even an empty file takes an inode and a name. */
    SMALLEST_FILE = 1024,
    /* File times come from a coarser clock. */
    CLOCK_SLACK_MS = 20,
    /* Time for the run that is to blame to be stopped, and for its files to go. */
    BLAME_MS = 3000,
};

struct measure {
    int64_t since_ns;
    int64_t limit;
    uint64_t held;
    /* The part of it that this run wrote. */
    struct disk_amount written;
};

struct walk {
    struct measure *measure;
    const struct dir *here;
    unsigned depth;
};

static bool count_entry(void *context, const char *name, enum file_kind kind);

/* The agent is at work meanwhile, so what can't be read is passed over. */
static void count_folder(struct measure *measure, struct dir *opened, unsigned depth) {
    AUTO_DIR struct dir *dir = opened;
    struct walk walk = {measure, dir, depth};
    if (dir && !dir_list(dir, count_entry, &walk))
        return;
}

static bool count_entry(void *context, const char *name, enum file_kind kind) {
    struct walk *walk = context;
    struct measure *measure = walk->measure;
    struct file_stamp stamp;
    if (dir_stat(walk->here, name, &stamp)) {
        uint64_t bytes = LARGER(stamp.disk_bytes, SMALLEST_FILE);
        measure->held += bytes;
        bool is_new = stamp.ctime_ns >= measure->since_ns;
        measure->written.bytes += is_new ? bytes : 0;
        measure->written.inodes += is_new;
    }
    if (kind == FILE_FOLDER && walk->depth < DEEPEST)
        count_folder(measure, dir_open_child(walk->here, name), walk->depth + 1);
    return !limit_exceeded(measure->limit, measure->held);
}

static struct measure walk_folders(struct watchdog *watchdog) {
    const struct jail_spec *spec = watchdog->spec;
    struct measure measure = {.since_ns = watchdog->started_ns, .limit = spec->limits->disk_bytes};
    int64_t start = os_steady_ms();
    count_folder(&measure, dir_open(spec->project), 0);
    if (watchdog->project_is_overlaid)
        measure.written = (struct disk_amount){0};
    count_folder(&measure, dir_open(spec->home), 0);
    count_folder(&measure, dir_open(spec->scratch), 0);
    int64_t now = os_steady_ms();
    watchdog->next_walk_ms = now + LARGER(WALK_EVERY_MS, (now - start) * WALK_REST_FACTOR);
    return measure;
}

static struct disk_amount fall(struct disk_amount before, struct disk_amount after) {
    return (struct disk_amount){before.bytes - SMALLER(before.bytes, after.bytes),
                                before.inodes - SMALLER(before.inodes, after.inodes)};
}

static bool is_any(struct disk_amount amount) {
    return amount.bytes > 0 || amount.inodes > 0;
}

/* What the run wrote, of each kind in which that is at least one part in `parts` of the fall. */
static struct disk_amount blame(struct disk_amount written, struct disk_amount fallen,
                                uint64_t parts) {
    return (struct disk_amount){written.bytes >= fallen.bytes / parts ? written.bytes : 0,
                                written.inodes >= fallen.inodes / parts ? written.inodes : 0};
}

/* A run that wrote little is spared, since another is to blame. */
static bool is_filling(const struct disk *disk, struct disk_amount written,
                       struct disk_amount fallen) {
    struct disk_amount lacking = fall(disk_floor(disk, FLOOR_RUNS), disk->free);
    struct disk_amount some = blame(written, fallen, 8);
    return disk_is_hogged(disk, blame(written, fallen, 2)) ||
           (lacking.bytes > 0 && some.bytes > 0) || (lacking.inodes > 0 && some.inodes > 0);
}

struct watchdog watchdog_start(const struct jail_spec *spec) {
    struct disk_amount free = os_disk(spec->project).free;
    return (struct watchdog){
        .spec = spec,
        .started_ns = (os_now_ms() - CLOCK_SLACK_MS) * 1000 * 1000,
        .free_at_start = free,
        .free_at_walk = free,
        .had_room_ms = os_steady_ms(),
        .next_look_ms = os_steady_ms() + LOOK_EVERY_MS,
        .next_walk_ms = os_steady_ms() + WALK_EVERY_MS,
    };
}

void watchdog_pause(struct watchdog *watchdog) {
    watchdog->held += fall(watchdog->free_at_walk, os_disk(watchdog->spec->project).free).bytes;
}

void watchdog_resume(struct watchdog *watchdog) {
    uint64_t held = watchdog->held;
    *watchdog = watchdog_start(watchdog->spec);
    watchdog->held = held;
}

int64_t watchdog_ms_left(const struct watchdog *watchdog) {
    return LARGER(watchdog->next_look_ms - os_steady_ms(), 0);
}

bool watchdog_is_due(struct watchdog *watchdog) {
    if (watchdog_ms_left(watchdog) > 0)
        return false;
    watchdog->next_look_ms = os_steady_ms() + LOOK_EVERY_MS;
    return true;
}

bool watchdog_check_disk(struct watchdog *watchdog, struct error *err) {
    int64_t limit = watchdog->spec->limits->disk_bytes;
    struct disk disk = os_disk(watchdog->spec->project);
    struct disk_amount fallen = fall(watchdog->free_at_start, disk.free);
    struct disk_amount lately = fall(watchdog->free_at_walk, disk.free);
    if (!is_any(fallen) || disk_has_room(&disk, FLOOR_HOST, (struct disk_amount){0}))
        watchdog->had_room_ms = os_steady_ms();
    /* A walk misses files that are deleted but still open, so in the end no run is spared. */
    if (os_steady_ms() - watchdog->had_room_ms > BLAME_MS)
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the run was stopped because the host's disk was nearly full; ask the "
                         "host to free some space");
    bool running_out = is_any(lately) && is_filling(&disk, fallen, fallen);
    if (!running_out && !limit_exceeded(limit, watchdog->held + lately.bytes) &&
        os_steady_ms() < watchdog->next_walk_ms)
        return true;

    struct measure measure = walk_folders(watchdog);
    watchdog->held = measure.held;
    watchdog->free_at_walk = disk.free;
    if (limit_exceeded(limit, measure.held))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent's files took more than %s of disk, the host's limit "
                         "(disk_bytes); have it write less, or ask the host to raise the limit",
                         amount_show(limit, UNIT_BYTES).text);
    if (running_out && is_filling(&disk, measure.written, fallen))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent was filling the host's disk, which had room left for %s in %s "
                         "files, so the largest files that it wrote and that can't be returned are "
                         "removed; have it write less, or ask the host to free some space",
                         amount_show((int64_t)disk.free.bytes, UNIT_BYTES).text,
                         disk.free.inodes < DISK_PLENTY
                             ? amount_show((int64_t)disk.free.inodes, UNIT_COUNT).text
                             : "any number of");
    return true;
}

bool watchdog_memory_error(const struct limits *limits, struct error *err) {
    return error_set(err, ERROR_RESOURCE_LIMIT,
                     "the agent used more than %s of memory, the host's limit (memory_bytes); give "
                     "it a smaller task, or ask the host to raise the limit",
                     amount_show(limits->memory_bytes, UNIT_BYTES).text);
}

bool watchdog_processes_error(const struct limits *limits, struct error *err) {
    return error_set(err, ERROR_RESOURCE_LIMIT,
                     "the agent had more than %s processes and threads, the host's limit "
                     "(processes); have it do less at once, or ask the host to raise the limit",
                     amount_show(limits->processes, UNIT_COUNT).text);
}
