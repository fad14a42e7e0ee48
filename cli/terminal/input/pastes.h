/* cli/terminal/input/pastes.h: stands a short mark in for text that a line editor can't show, such
 * as more lines than the screen has. */
#pragma once

#include "base/string_list.h"

struct pastes {
    /* Side by side. */
    struct string_list marks;
    struct string_list texts;
};

/* The text itself, or a mark such as "[text #1: 40 lines]". */
char *pastes_fold(struct pastes *pastes, const char *text);
/* With each mark's text in its place. */
char *pastes_unfold(const struct pastes *pastes, const char *line);
void pastes_free(struct pastes *pastes);
