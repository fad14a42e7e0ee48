/* policy/isolation.h: the report of who enforces each control, derived from facts alone. */
#pragma once

#include "policy/policy.h"

/* What a jail really set up. Zeroed but for the names, it describes the soft jail. */
struct jail_facts {
    /* "bubblewrap", "seatbelt" or "none". */
    const char *mechanism;
    /* "linux", "wsl2", "macos" or "windows". */
    const char *platform;
    /* A kernel jail works on this machine, whether or not this run has one. */
    bool available;
    bool files_confined;
    /* The gateway is the only way to the network. */
    bool network_confined;
    bool project_read_only;
    bool programs_confined;
};

enum credentials { CREDENTIALS_NONE, CREDENTIALS_BROKERED, CREDENTIALS_EXPOSED };

/* What an agent brings to it. */
struct agent_facts {
    enum credentials credentials;
    /* It can reach its model unseen by the gateway, which then can't filter its tools. */
    bool model_unseen;
    /* Its own program is a shell script, so its jail holds a shell even with the shell off. */
    bool brings_shell;
    /* It has a flag or setting that turns the control off. */
    bool obeys[CONTROL_COUNT];
};

/* From ENFORCER_GATEWAY on, it lies outside the agent. */
enum enforcer { ENFORCER_NONE, ENFORCER_AGENT, ENFORCER_GATEWAY, ENFORCER_KERNEL };

struct isolation {
    /* It is a kernel jail, not the soft one. */
    bool kernel;
    /* These three are as in jail_facts. */
    char mechanism[16];
    char platform[16];
    bool available;
    char preset[16];
    enum credentials credentials;
    bool on[CONTROL_COUNT];
    enum enforcer enforced[CONTROL_COUNT];
};

struct isolation isolation_assess(const struct policy *policy, const struct jail_facts *jail,
                                  const struct agent_facts *agent);
/* "kernel" or "soft". */
const char *isolation_level(const struct isolation *isolation);

/* The "isolation" object of the HTTPS interface. What can't be read claims no protection. */
json_t *isolation_to_json(const struct isolation *isolation);
struct isolation isolation_from_json(const json_t *report);
/* Assesses, and gives the object. */
json_t *isolation_report(const struct policy *policy, const struct jail_facts *jail,
                         const struct agent_facts *agent);
