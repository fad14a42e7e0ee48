/* cli/command.h: a command as data. Parsing, --help, the man page and the completions all read
 * these, so they can't disagree. */
#pragma once

#include "base/string_list.h"

struct flag {
    /* Without its dashes. A table of flags ends with a NULL name. */
    const char *name;
    /* What help calls its value ("FILE", "DIR", "on|off"), or NULL if it takes none. */
    const char *value;
    const char *help;
};

#define JSON_FLAG                                                                                  \
    { "json", NULL, "Print JSON" }

/* A command line, parsed. Every command also takes --home and --help, and a host's --database and
 * --secret-file. */
struct invocation;

enum side { SIDE_HOST, SIDE_PEER, SIDE_OTHER };

struct command {
    const char *name;
    enum side side;
    /* As help shows them: "AGENT PROMPT". */
    const char *operands;
    size_t least_operands;
    /* SIZE_MAX for any number. Everything after "--" is an operand. */
    size_t most_operands;
    const char *summary;
    /* More for --help and the man page, or NULL. A line that starts with a space is an example. */
    const char *details;
    /* May be NULL. */
    const struct flag *flags;
    /* The usual values of the first operand, parted by spaces, for completions; or NULL. */
    const char *choices;
    /* A failure prints the message, if there is one, and exits 1, or 2 for ERROR_USAGE. With
     * --json it is also printed as {"error"}, unless the command has printed JSON itself. */
    bool (*run)(struct invocation *call, struct error *err);
};

/* All that there are, in the order that help shows them. The list ends with NULL. */
const struct command *const *invocation_commands(const struct invocation *call);
const struct string_list *invocation_operands(const struct invocation *call);
/* NULL past the last. */
const char *invocation_operand(const struct invocation *call, size_t index);
bool invocation_has(const struct invocation *call, const char *flag);
/* The last value given, or NULL. */
const char *invocation_value(const struct invocation *call, const char *flag);
/* Adds every value of a flag that may be repeated. */
void invocation_values(const struct invocation *call, const char *flag, struct string_list *out);
/* --home, GUESTROOM_HOME, or the platform's usual folder. It may not exist yet. */
const char *invocation_state(const struct invocation *call);
/* For a command that passes on another program's exit code. */
void invocation_set_exit_code(struct invocation *call, int code);
