#include "sandbox/watchdog.h"

#include "base/memory.h"
#include "base/os/dir.h"
#include "base/os/system.h"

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
};

struct measure {
    int64_t since_ns;
    int64_t limit;
    uint64_t held;
    /* The part of it that this run wrote. */
    uint64_t written;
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
        measure->written += stamp.ctime_ns >= measure->since_ns ? bytes : 0;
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
    count_folder(&measure, dir_open(spec->home), 0);
    count_folder(&measure, dir_open(spec->scratch), 0);
    int64_t now = os_steady_ms();
    watchdog->next_walk_ms = now + LARGER(WALK_EVERY_MS, (now - start) * WALK_REST_FACTOR);
    return measure;
}

static uint64_t free_bytes(const struct jail_spec *spec) {
    uint64_t bytes;
    return os_free_disk_bytes(spec->project, &bytes) ? bytes : 0;
}

static uint64_t fall(uint64_t before, uint64_t after) {
    return before > after ? before - after : 0;
}

struct watchdog watchdog_start(const struct jail_spec *spec) {
    uint64_t free = free_bytes(spec);
    return (struct watchdog){
        .spec = spec,
        .started_ns = (os_now_ms() - CLOCK_SLACK_MS) * 1000 * 1000,
        .free_at_start = free,
        .free_at_walk = free,
        .next_look_ms = os_steady_ms() + LOOK_EVERY_MS,
        .next_walk_ms = os_steady_ms() + WALK_EVERY_MS,
    };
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
    uint64_t free = free_bytes(watchdog->spec);
    uint64_t floor = SMALLER((uint64_t)GB, watchdog->free_at_start / 2);
    uint64_t lately = fall(watchdog->free_at_walk, free);
    bool running_out = free < floor && lately > 0;
    if (!running_out && !limit_exceeded(limit, watchdog->held + lately) &&
        os_steady_ms() < watchdog->next_walk_ms)
        return true;

    struct measure measure = walk_folders(watchdog);
    watchdog->held = measure.held;
    watchdog->free_at_walk = free;
    if (limit_exceeded(limit, measure.held))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent's files took more than %s of disk, the host's limit "
                         "(disk_bytes); have it write less, or ask the host to raise the limit",
                         amount_show(limit, UNIT_BYTES).text);
    /* A run that wrote little is spared, since another is to blame. */
    if (running_out && measure.written >= fall(watchdog->free_at_start, free) / 8)
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent was filling the host's disk, which had %s left; have it write "
                         "less, or ask the host to free some space",
                         amount_show((int64_t)free, UNIT_BYTES).text);
    /* A walk misses files that are deleted but still open, so in the end no run is spared. */
    if (running_out && free < floor / 8)
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the run was stopped because the host's disk was nearly full; ask the "
                         "host to free some space");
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
