/* server/live/resident.h: an agent's process that outlasts the run which started it.
 *
 * That first run's thread, terms and room, and the home that it opened, all last as long as the
 * process: bubblewrap dies with the thread, and the jail borrows the rest. Later runs take it from
 * server/live/standby.h, drive it from their own threads, and put it back. */
#pragma once

#include "server/live/standby.h"
#include "server/run/execution/execution.h"
#include "server/run/home.h"

struct resident {
    struct standby standby;
    struct run *first_run;
    /* The first run's. */
    const char *room;
    char *program_stamp;
    /* The store's, when its terms were last found to hold. */
    int64_t revision;
    /* NULL until the first turn has ended, and once the process is gone. */
    struct execution *execution;
    /* Open for as long as there is a process. */
    struct home home;
};

/* Whether the run asks for one, and nothing in the request rules it out. */
bool resident_is_wanted(const struct run *run);

/* The workspace's waiting process if `wanted` and it fits the run; else ends any, and gives NULL.
 */
struct resident *resident_take(struct run *run, const char *project, bool wanted);
/* It has no process yet. Borrows both. */
struct resident *resident_new(struct run *run, const char *room);
/* Ends the process, if there is one, and puts its home away. Accepts NULL. */
void resident_end_process(struct resident *resident);

/* At the end of a run, before its lease goes: has the process wait for the next turn. Returns it
 * if this run started it, and must now keep it; else NULL. Accepts NULL. */
struct resident *resident_put_back(struct resident *resident, const struct run *run);
/* Returns when the process has ended, and frees it. Accepts NULL. */
void resident_keep(struct resident *resident);
