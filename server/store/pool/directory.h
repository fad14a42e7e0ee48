/* server/store/pool/directory.h: where peers find a pool, and what its database knows of the runs
 * and workspaces of other hosts. Only for a store that is in a pool. */
#pragma once

#include "server/store/runs.h"

/* Adds the addresses of its load balancer. There are none until they are set. */
MUST_CHECK bool directory_urls(struct store *store, struct string_list *out, struct error *err);
MUST_CHECK bool directory_set_urls(struct store *store, const struct string_list *urls,
                                   struct error *err);

/* The id of the peer's run with this key on another host, or NULL. */
MUST_CHECK bool directory_find_key(struct store *store, const struct peer *peer, const char *key,
                                   char **out, struct error *err);
/* ERROR_NOT_FOUND unless the run is this peer's and its result was not dropped. */
MUST_CHECK bool directory_get_run(struct store *store, const struct peer *peer, const char *id,
                                  struct run_summary *out, struct error *err);
/* Adds the ids of the peer's workspaces on other hosts. */
MUST_CHECK bool directory_workspaces(struct store *store, const struct peer *peer,
                                     struct string_list *out, struct error *err);
/* Adds the ids of those hosts. */
MUST_CHECK bool directory_hosts_of_peer(struct store *store, const struct peer *peer,
                                        struct string_list *out, struct error *err);

/* Oldest first. With a NULL `host`, those of all other hosts. */
MUST_CHECK bool directory_unfinished_runs(struct store *store, const char *host,
                                          struct run_summaries *out, struct error *err);
/* Adds the ids of the hosts that have such a run, and have missed a heartbeat. */
MUST_CHECK bool directory_silent_busy_hosts(struct store *store, struct string_list *out,
                                            struct error *err);
/* Does nothing if the run has ended already. Its own host's later word replaces this. */
MUST_CHECK bool directory_finish_run(struct store *store, const struct run_summary *summary,
                                     bool *was_first, struct error *err);

/* With its runs and workspaces. It is listed again if it starts. */
MUST_CHECK bool directory_remove_host(struct store *store, const char *host, struct error *err);
