/* agents/descriptor/condition.h: the "when" of a descriptor's launch step, such as "edits, no
 * shell". */
#pragma once

#include "policy/policy.h"

/* What is so of one turn. */
struct situation {
    const struct policy *policy;
    bool key;
    bool login;
    bool model;
    bool session;
    bool instructions;
    bool command;
    bool attachments;
    bool images;
    bool effort;
    bool live;
    bool questions;
    /* For a term such as "effort=low". */
    const char *effort_level;
};

MUST_CHECK bool condition_check(const char *when, struct error *err);
/* Whether a checked condition names nothing but the policy's toggles. */
bool condition_is_of_policy(const char *when);
/* NULL always holds. */
bool condition_holds(const char *when, const struct situation *situation);
