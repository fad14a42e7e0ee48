/* agents/install/script.h: what a program file's first bytes say about how it starts. Pure
 * functions. */
#pragma once

#include "base/string_list.h"

/* ELF, Mach-O or PE. */
bool script_is_native(const char *bytes, size_t size);

/* Adds the interpreter and its arguments from a "#!" line, seeing through `env`. */
bool script_interpreter(const char *text, struct string_list *out);

/* What a shim of npm, pnpm or yarn (.cmd or sh) starts, relative to the shim's folder and with
 * '/'. NULL if the text is no such shim. */
char *script_shim_target(const char *text);

/* The folder of the npm package that `path` lies in, or NULL. */
char *script_package_folder(const char *path);
