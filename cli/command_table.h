/* cli/command_table.h: looks up commands, and the flags of one. */
#pragma once

#include "cli/command.h"

#define PROGRAM_SUMMARY "lend your AI models to people you trust, without lending your machine"

/* NULL past the last. A command's flags end with those that every command takes. */
const struct flag *command_flag_at(const struct command *command, size_t index);

/* ERROR_USAGE, with a guess at what was meant. */
MUST_CHECK bool command_find(const struct command *const *commands, const char *name,
                             const struct command **out, struct error *err);
MUST_CHECK bool command_find_flag(const struct command *command, const char *name,
                                  const struct flag **out, struct error *err);

const char *side_title(enum side side);
