/* base/windows_text.h: Windows' rules for names, strings and command lines.
 * They are pure functions, so that every system builds and tests them. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

/* Why no file there can have this name, which is one part of a path: a static phrase that follows
 * the name, such as "is a device's name on Windows". NULL if it can. */
const char *windows_name_problem(const char *name);

/* A name on disk may hold half of a surrogate pair. It goes to three bytes and back (WTF-8), or
 * such a file could be listed but never removed. NULL for any other bytes that are not UTF-8. */
uint16_t *utf16_from_utf8(const char *text);
char *utf8_from_utf16(const uint16_t *units, size_t count);

/* The line that a C runtime splits into these arguments again. cmd.exe has other rules. */
char *windows_command_line(const struct string_list *arguments);
/* The same for a .cmd or .bat file, to follow `cmd.exe /d /s /c`. No quoting is safe from cmd.exe
 * for a line break, '"', '%' or '!', so an argument with one of them gives NULL. */
char *windows_batch_line(const struct string_list *arguments);
