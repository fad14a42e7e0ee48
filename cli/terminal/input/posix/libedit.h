/* cli/terminal/input/posix/libedit.h: libedit, which is loaded only when it is needed, since it and
 * the three libraries behind it would slow the start of every command. */
#pragma once

#include <histedit.h>
#include <stdbool.h>

/* clang-format off */
#define LIBEDIT_FUNCTIONS(X) \
    X(el_init) X(el_end) X(el_source) X(el_resize) X(el_wset) X(el_wget) X(el_wgets) X(el_wline) \
    X(el_winsertstr) X(el_deletestr) X(history_winit) X(history_wend) X(history_w)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a field. */
#define LIBEDIT_FIELD(name) __typeof__(name) *name;

extern struct libedit { LIBEDIT_FUNCTIONS(LIBEDIT_FIELD) } libedit;

bool libedit_load(void);
