/* cli/peer/announce.h: what `run` says of what is sent, what stays home, and where it goes. */
#pragma once

#include "cli/command.h"
#include "client/path_list.h"
#include "client/run/client_run.h"

#define HELD_BACK_TITLE "Held back (--include PATH sends one):"

/* For --dry-run. */
MUST_CHECK bool announce_listing(const struct invocation *call, const struct project *project,
                                 const struct string_list *includes, struct error *err);
/* Comes between preparing a run and executing it, and holds each of `agents` to --require-kernel.
 */
MUST_CHECK bool announce_run(const struct invocation *call, const struct client_run *client_run,
                             const struct string_list *agents, struct error *err);
/* These two are its parts that print nothing. The list is given once, and again when it changes. */
MUST_CHECK bool announce_check_isolation(const struct invocation *call,
                                         const struct share_info *agent, const char *host,
                                         struct error *err);
struct path_list announce_newly_held_back(const struct project *project,
                                          const struct survey *survey);
/* Adds what was sent and held back to the result's JSON, and `outputs` unless it is NULL. */
void announce_add_to_result(const struct client_run *client_run, json_t *outputs);
