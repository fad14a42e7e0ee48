/* server/git/script.h: the shell scripts that do the host's git work, and the jails they run in. */
#pragma once

#include "base/stream.h"
#include "server/run/run.h"

/* Writes the scripts and their settings into `folder`. `project` is as a jail sees it. */
MUST_CHECK bool script_install(const struct run *run, const char *folder, const char *project,
                               struct error *err);

/* A jail on the run's project, with no gateway and no key. It can write there even if the agent
 * can't. */
struct script_jail {
    struct policy policy;
    struct jail_spec spec;
    struct jail *jail;
    char *project;
    char *home;
    char *scratch;
};

#define AUTO_SCRIPT_JAIL AUTO(script_jail_free)

/* Nothing runs yet. `room` is a folder for it alone, and `out` must not move. */
MUST_CHECK bool script_jail_make(const struct run *run, const char *room, struct script_jail *out,
                                 struct error *err);
void script_jail_free(struct script_jail *jail);

/* Runs one step of repository.sh, from `folder`, within the run's time limit. `stop` may be NULL.
 */
MUST_CHECK bool script_run(struct script_jail *jail, const struct run *run, const char *folder,
                           const char *step, struct stop_signal *stop, const struct writer *output,
                           struct error *err);
