/* agents/turn/instructions.h: reads a project's AGENTS.md and the like, for an agent that would
 * skip them. */
#pragma once

#include "base/string_list.h"

/* The files' texts under their names, or NULL if there is none. A link is followed only as far as
 * it stays in the project. */
char *instructions_read(const char *project, const struct string_list *names);
