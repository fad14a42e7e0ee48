/* sandbox/options.h: writes a command line a few words at a time. */
#pragma once

#include "base/string_list.h"

/* ADD_WORDS(list, "--bind", from, to) */
#define ADD_WORDS(list, ...) options_add(list, (const char *const[]){__VA_ARGS__, NULL})

static inline void options_add(struct string_list *list, const char *const *words) {
    for (; *words; words++)
        string_list_add(list, *words);
}
