/* agents/dialects/excerpt.h: the start and the end of a text of any length, in bounded memory. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Set the two sizes and zero the rest. */
struct excerpt {
    size_t head_size;
    size_t tail_size;
    struct buffer kept;
    uint64_t left_out;
};

void excerpt_add(struct excerpt *excerpt, const char *bytes, size_t size);
/* Valid UTF-8 that says how much was left out. The excerpt is then empty again. */
char *excerpt_take(struct excerpt *excerpt);
/* The same in one step. */
char *excerpt_of(const char *text, size_t head_size, size_t tail_size);
