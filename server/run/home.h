/* server/run/home.h: the home that a workspace keeps between runs, and what setup has made.
 *
 * For a run it is moved out of the workspace's folder, and it comes back only once it holds no
 * secret. So no tree worker ever sees a login, and none is left after a crash. A run with the shell
 * off, or that does not ask for it, gets an empty home instead. It is a cache: if it can't be kept,
 * it goes, and setup runs again.
 */
#pragma once

#include "server/run/home_record.h"
#include "server/run/run.h"

struct home {
    /* The run that opened it. A live agent's home outlasts that run's lease. */
    struct run *run;
    /* Where the run has it. For one workspace that is always the same, as programs note paths. */
    char *path;
    bool lasts;
    int64_t opened_ns;
    /* The workspace's folder, and what it took on disk then. */
    char *workspace;
    uint64_t workspace_bytes;
    struct home_record record;
};

/* Of a new conversation's home, only what setup made is left. Close it even if this fails. */
MUST_CHECK bool home_open(struct home *home, struct run *run, const char *room, struct error *err);
/* Removes what an earlier turn, or setup, left of the agent's settings. */
MUST_CHECK bool home_clear_for_agent(const struct home *home, struct error *err);
/* Once none of the agent's processes is left. `current` is told what was lost; between turns it is
 * NULL. */
void home_close(struct home *home, struct run *current, const struct string_list *secrets,
                const struct error *failure);

/* Adds the names at the home's top in or below which something changed after `since_ns`.
 * Returns the time of the latest change. */
int64_t home_list_changed(const struct home *home, int64_t since_ns, struct string_list *out);
