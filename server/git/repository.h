/* server/git/repository.h: gives a run's project a git repository for the length of a turn.
 *
 * A made-up one is built only when the agent first calls git, by a stand-in on its PATH. Real
 * history is put in place before the agent starts. Nothing here fails a run: the peer gets a
 * notice. Git runs only in jails, and the server reads no git object. */
#pragma once

#include "server/run/run.h"

struct repository;

/* NULL if the run gets none. `room` is the run's folder, and `agent_room` is that of the run which
 * starts, or started, the agent's process. */
struct repository *repository_open(struct run *run, const char *room, const char *agent_room);
/* A folder to show to the agent and to put first on its PATH, or NULL. Accepts NULL. */
const char *repository_commands(const struct repository *repository);
/* For an agent that is frozen: false if it was caught building the repository, and so must be
 * ended before that is closed. Accepts NULL. */
bool repository_is_at_rest(const struct repository *repository);
/* Once the agent's jail is gone or frozen: stores the agent's commits with the run's results,
 * unless they hold one of `secrets`, and takes the repository out of the tree. Accepts NULL. */
void repository_close(struct repository *repository, const struct string_list *secrets);

/* Once the run's edits file is written. Returns what git takes on disk beside the tree. */
uint64_t repository_note_edits(const struct run *run, const char *edits_path, bool any_change);
