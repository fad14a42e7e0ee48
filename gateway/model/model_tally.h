/* gateway/model/model_tally.h: finds the model that did most of a run's work. Agents give small
 * jobs, such as a title or a search, to a second one. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

enum { TALLY_MOST_MODELS = 16 };

struct model_tally {
    pthread_mutex_t lock;
    struct string_list models;
    int64_t tokens[TALLY_MOST_MODELS];
};

#define MODEL_TALLY_EMPTY ((struct model_tally){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Safe from any thread. */
void model_tally_add(struct model_tally *tally, const char *model, int64_t tokens);
/* NULL if there was none. */
const char *model_tally_busiest(const struct model_tally *tally);
void model_tally_free(struct model_tally *tally);
