/* agents/turn/slash_command.h: tells a project's own slash command, such as /review, from other
 * text that starts with a slash. */
#pragma once

#include "base/string_list.h"

/* The "/name" that starts `prompt`, if the project has a file for it in one of `places`, which are
 * paths with a * for the name. Otherwise NULL. */
char *slash_command_find(const char *project, const struct string_list *places, const char *prompt);
