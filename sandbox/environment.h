/* sandbox/environment.h: the variables that a jailed program gets. This is the soft jail, which
 * every back end has: of the host's own variables, only a few harmless ones get through. */
#pragma once

#include "policy/launch.h"
#include "policy/policy.h"

/* A jail with its own loopback has this name, and this program that takes HOST PORT. */
#define JAIL_HOST_NAME "guestroom"
#define JAIL_CONNECT "/etc/guestroom/connect"

struct environment_spec {
    /* As os_name gives it. */
    const char *system;
    const struct policy *policy;
    const struct jail_view *view;
    const char *temp;
    /* The PATH of a jail with its own file system; NULL where the host's programs are seen. */
    const char *search_path;
    const char *gateway_key;
    /* os_env, but in tests. */
    const char *(*host_variable)(const char *name);
};

/* Adds NAME=VALUE for each variable, with those of `launch` over the jail's own. */
void environment_build(const struct environment_spec *spec, const struct launch *launch,
                       struct string_list *out);

/* Adds the folders that those variables name, which some programs expect to exist. */
void environment_folders(const char *system, const char *home, struct string_list *out);
