/* sandbox/toolchains/toolchains.h: finds the host's toolchains, and lends them to a jail without
 * their credentials. `state` is guestroom's own folder. */
#pragma once

#include "policy/launch.h"
#include "policy/policy.h"

/* A folder as it was typed, resolved as far as it exists. */
char *toolchain_full_path(const char *typed);

/* Resolves the "tools" of a change to a policy's layer, and refuses a new one that can't be lent.
 * One that the layer has already passes, or a missing one would stand in the way of any change. */
MUST_CHECK bool toolchains_check_change(json_t *change, const json_t *layer, const char *state,
                                        struct error *err);

/* Adds those of a known kind that this machine has, and that `folders` does not stand for yet. */
void toolchains_find(const char *state, struct string_list *folders);
/* For the operator: [{"name", "folder", "summary", "problem"}]. The last is null if it can be lent.
 */
json_t *toolchains_describe(const struct string_list *folders, const char *state);
/* For a peer: the names of those that its runs get. */
json_t *toolchains_names(const struct policy *policy);

/* Adds the policy's toolchains to a launch, unless the shell is off. `home` is the jail's, as its
 * programs see it. The error is for the peer, and names no path. */
MUST_CHECK bool toolchains_lend(const struct policy *policy, const char *state, const char *home,
                                struct launch *launch, struct error *err);
