/* sandbox/watchdog.h: decides when a jail's use of the machine is looked at, and watches its disk.
 */
#pragma once

#include "base/os/disk.h"
#include "sandbox/jail.h"

struct watchdog {
    const struct jail_spec *spec;
    int64_t started_ns;
    /* The jail writes elsewhere, and a ctime in the project moves when it is copied. */
    bool project_is_overlaid;
    struct disk_amount free_at_start;
    /* By the steady clock. */
    int64_t next_look_ms;
    int64_t next_walk_ms;
    /* What the last walk found, and how much of the disk was free then. */
    uint64_t held;
    struct disk_amount free_at_walk;
    /* When the disk was last seen above the lowest floor. */
    int64_t had_room_ms;
};

struct watchdog watchdog_start(const struct jail_spec *spec);

/* Around a time in which the jail is frozen. What it has written still counts afterwards, and what
 * others write meanwhile does not. */
void watchdog_pause(struct watchdog *watchdog);
void watchdog_resume(struct watchdog *watchdog);

/* Whether it is time for a look; if so, the next one is set. */
bool watchdog_is_due(struct watchdog *watchdog);
int64_t watchdog_ms_left(const struct watchdog *watchdog);

/* ERROR_RESOURCE_LIMIT if the run's folders are over the disk limit, or it is filling the disk. */
MUST_CHECK bool watchdog_check_disk(struct watchdog *watchdog, struct error *err);

/* Each is ERROR_RESOURCE_LIMIT, and returns false. */
bool watchdog_memory_error(const struct limits *limits, struct error *err);
bool watchdog_processes_error(const struct limits *limits, struct error *err);
