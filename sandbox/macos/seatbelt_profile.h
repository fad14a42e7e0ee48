/* sandbox/macos/seatbelt_profile.h: the command that puts a program in a macOS sandbox.
 * It is a pure function, so that it is built and tested on every system. */
#pragma once

#include "policy/policy.h"

#include <stdint.h>

#define SANDBOX_EXEC "/usr/bin/sandbox-exec"

/* All paths are resolved: the sandbox compares them as text, and /tmp and /var are links. */
struct seatbelt_spec {
    const struct policy *policy;
    /* NULL if there is none. */
    const char *user_home;
    const char *state;
    const char *project;
    const char *home;
    const char *scratch;
    uint16_t gateway_port;
    /* As in struct launch; the programs include the first argument. */
    const struct string_list *readable;
    const struct string_list *programs;
    /* Denied even where they lie in what is readable. */
    const struct string_list *hidden;
    const struct string_list *arguments;
};

/* Paths go in as parameters and never into the profile, where a quote would rewrite it. */
void seatbelt_command(const struct seatbelt_spec *spec, struct string_list *out);
