/* client/history.h: what a project remembers of its runs, oldest first. A run is forgotten only
 * once its edits are in the project, or in a later run's, or the user has undone or discarded them.
 *
 *   id, host, agent, state
 *   includes                    what --include named
 *   workspace, from_version     where it started from
 *   carries                     the id of the run whose unapplied edits it builds on
 *   edits                       its file, if anything changed */
#pragma once

#include "client/project.h"
#include "transfer/edits/edits.h"

enum run_state {
    RUN_RUNNING,
    RUN_UNCHANGED,
    RUN_UNAPPLIED,
    RUN_APPLIED,
    RUN_UNDONE,
    RUN_DISCARDED
};

enum run_state run_state(const json_t *run);
const char *run_state_name(const json_t *run);
void run_set_state(json_t *run, enum run_state state);

/* Whether a host's id for a run or workspace is fit for a URL and a terminal. */
bool id_is_sound(const char *id);

/* These give a borrowed run, or NULL. */
json_t *history_latest(const struct project *project);
json_t *history_with_id(const struct project *project, const char *id);
/* The latest for a NULL `id`; the start of an id is enough. */
MUST_CHECK bool history_find(const struct project *project, const char *id, json_t **out,
                             struct error *err);

/* Also forgets the runs that no longer matter. Neither saves the memory. */
void history_add(struct project *project, json_t *run);
void history_forget(struct project *project, const json_t *run);

/* A new array of the runs, other than `but`, that may hold edits which were never applied. */
json_t *history_list_waiting(const struct project *project, const json_t *but);

/* A run that changed nothing has edits too, which are empty. */
MUST_CHECK bool run_open_edits(const struct project *project, const json_t *run, struct edits **out,
                               struct error *err);
