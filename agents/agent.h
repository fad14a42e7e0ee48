/* agents/agent.h: a CLI coding agent, as its descriptor has it. */
#pragma once

#include "policy/isolation.h"
#include "policy/share.h"

struct agent;

#define AUTO_AGENT AUTO(agent_release)

/* Adds the names of the built-in agents and of those in the state folder's agents/, sorted. */
MUST_CHECK bool agent_names(const char *state, struct string_list *out, struct error *err);
/* ERROR_NOT_FOUND for an unknown name; ERROR_BAD_DESCRIPTOR names the file and the field. */
MUST_CHECK bool agent_load(const char *state, const char *name, struct agent **out,
                           struct error *err);
/* Accepts a pointer to NULL. */
void agent_release(struct agent **owner);

struct agent_info {
    const char *name;
    /* "Claude Code" */
    const char *title;
    /* The version that the tests run, or NULL if they run none. */
    const char *tested_version;
    /* The built-in provider whose key it takes, or NULL. */
    const char *provider;
    /* Where its owner may keep that key already, or NULL. */
    const char *key_variable;
    /* What the operator should know before lending its login, or NULL. */
    const char *login_caveat;
    bool needs_model;
    bool has_login;
};

const struct agent_info *agent_info(const struct agent *agent);

/* Looks on PATH and where installers put it. ERROR_AGENT_UNAVAILABLE says how to install it. */
MUST_CHECK bool agent_find(const struct agent *agent, char **out, struct error *err);

/* Gives a share that names no program the one that is found, if the agent needs one. */
MUST_CHECK bool agent_find_program(const struct agent *agent, struct share *share,
                                   struct error *err);
/* Checks what the operator gave (path, key, login, base URL) and fills in the rest of `share`. */
MUST_CHECK bool agent_complete_share(const struct agent *agent, struct share *share,
                                     struct error *err);

/* ERROR_BAD_REQUEST for a name that could be taken for a flag or break out of a settings file. */
MUST_CHECK bool agent_check_model(const char *model, struct error *err);
/* The model that the agent calls when it is told to use this one, if that is another. */
const char *agent_renames_model(const struct agent *agent, const char *model);
/* ERROR_POLICY, with the reason, if the agent can't work under this policy. */
MUST_CHECK bool agent_check_policy(const struct agent *agent, const struct policy *policy,
                                   struct error *err);
bool agent_equal(const struct agent *a, const struct agent *b);
/* Text that changes whenever the shared program does. */
char *agent_program_stamp(const struct agent *agent, const struct share *share);
/* The first version that speaks its live protocol, or NULL if any may be tried. */
const char *agent_live_since(const struct agent *agent);
struct agent_facts agent_facts(const struct agent *agent, const struct share *share);
