/* server/store/run_summary.h: what is known of a run. As JSON, it is its result without
 * "answer", "changes", "omitted", "patch" and "denied", which lie in its folder of results/. */
#pragma once

#include "policy/isolation.h"
#include "policy/share.h"
#include "policy/usage.h"

/* From RUN_SUCCEEDED on, it has ended. */
enum run_status {
    RUN_QUEUED,
    RUN_RUNNING,
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_TIMED_OUT,
    RUN_CANCELLED,
    RUN_STATUS_COUNT
};

enum timing {
    TIMING_UPLOAD,
    TIMING_QUEUE,
    TIMING_AGENT,
    TIMING_CHANGES,
    TIMING_TOTAL,
    TIMING_COUNT
};

/* A number that the run does not have, or not yet. */
enum { RUN_UNKNOWN = -1 };

/* Strings are owned, and NULL where they do not apply. */
struct run_summary {
    char *id;
    char *peer;
    char *agent;
    char *model;
    enum run_status status;
    struct error failure;
    int64_t created_ms;
    int64_t timing_ms[TIMING_COUNT];
    struct usage usage;
    /* RUN_UNKNOWN once any of its usage has had no price. */
    int64_t nanodollars;
    /* Of its peer's own budgets, after its last call. */
    int64_t nanodollars_left;
    /* Whether its agent was started, without which it has no isolation. */
    bool started;
    struct isolation isolation;
    /* While it runs: the policy that it began with, as the operator sees one. */
    json_t *policy;
    /* Where its agent saw the project. */
    char *project_path;
    struct blocked_target {
        char *target;
        char *reason;
    } * blocked;
    size_t blocked_count;
    /* Sentences for the peer, on how the run differs from what it would expect. */
    struct string_list notices;
    /* How many commits of the agent's can be fetched. */
    int64_t commits;
    /* The kept workspace that it runs in, and the version at which it left that. */
    char *workspace;
    int64_t workspace_version;
};

#define AUTO_RUN_SUMMARY AUTO(run_summary_free)

/* Of a queued run. `workspace` may be NULL. */
struct run_summary run_summary_new(const char *id, const char *peer, const char *agent,
                                   const char *workspace);
void run_summary_free(struct run_summary *summary);

/* Returns false if that is noted already. */
bool run_summary_add_blocked(struct run_summary *summary, const char *target, const char *reason);
/* Sets the status by the failure, which is ERROR_NONE for a run that succeeded. */
void run_summary_end(struct run_summary *summary, const struct error *failure);
bool run_summary_has_ended(const struct run_summary *summary);

/* Only the operator's has "peer" and "policy". */
enum audience { FOR_PEER, FOR_OPERATOR };
json_t *run_summary_to_json(const struct run_summary *summary, enum audience audience);
/* Takes a whole result too. */
struct run_summary run_summary_from_json(const json_t *object);

const char *run_status_name(enum run_status status);
/* RUN_STATUS_COUNT for any other text. */
enum run_status run_status_from_name(const char *name);
