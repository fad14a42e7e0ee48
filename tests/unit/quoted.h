/* tests/unit/quoted.h: JSON in tests is written with ' for ", so that it can be read. */
#pragma once

#include "base/stream.h"

struct quoted {
    char text[1024];
};

static inline struct quoted swap_quotes(const char *text, size_t size) {
    struct quoted swapped = {0};
    for (size_t i = 0; i < size && i < sizeof swapped.text - 1; i++)
        swapped.text[i] = (char)(text[i] == '\'' ? '"' : text[i] == '"' ? '\'' : text[i]);
    return swapped;
}

/* What the gateway erases, it turns into spaces. */
static inline struct quoted without_spaces(struct quoted quoted) {
    struct quoted kept = {0};
    for (size_t from = 0, to = 0; quoted.text[from]; from++)
        if (quoted.text[from] != ' ')
            kept.text[to++] = quoted.text[from];
    return kept;
}

/* Good until the end of the statement. */
#define QUOTED(literal) ((struct span){swap_quotes(literal, strlen(literal)).text, strlen(literal)})
