/* agents/install/program.h: turns an installed CLI into the least that a jail needs to start it.
 * Wrappers and shims are read, never run: they would need a shell, and cmd.exe mangles arguments.
 */
#pragma once

#include "agents/descriptor/descriptor.h"
#include "policy/launch.h"

/* Absolute, with '/' and with "~/" expanded. Links are kept, so that an upgrade is followed. */
char *program_full_path(const char *path);

/* The first of `folders` to hold a program of this name, or NULL. */
char *program_in_folders(const struct string_list *folders, const char *name);
void program_add_path_folders(struct string_list *folders);
/* Adds the paths that exist and fit `pattern`, in which a part may hold one '*'. */
void program_match(const char *folder, const char *pattern, struct string_list *out);

/* Adds the first arguments, and what they need, to `launch`. A NULL `path` is a system program. */
MUST_CHECK bool program_resolve(const struct agent *agent, const char *path, struct launch *launch,
                                struct error *err);
bool program_is_shell_script(const struct agent *agent, const char *path);
