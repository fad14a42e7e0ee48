/* cli/invocation.h: reads a command line against the table of commands. */
#pragma once

#include "cli/command.h"

struct invocation {
    const struct command *const *commands;
    /* NULL if none was named. */
    const struct command *command;
    bool wants_version;
    struct string_list operands;
    /* In the order given, and side by side. A flag without a value has "". */
    struct string_list flags;
    struct string_list values;
    char *state;
    int exit_code;
};

#define AUTO_INVOCATION AUTO(invocation_free)

/* `arguments` follows the program's name and ends with NULL. `call` starts with its commands alone,
 * and keeps what was read before a failure. */
MUST_CHECK bool invocation_parse(struct invocation *call, char *const *arguments,
                                 struct error *err);
void invocation_free(struct invocation *call);
