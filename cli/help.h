/* cli/help.h: the table of commands, as --help, a man page and shell completions. */
#pragma once

#include "cli/command.h"

void help_print_overview(const struct command *const *commands, FILE *stream);
void help_print_command(const struct command *command);

extern const struct command help_command, manual_command, completions_command;
