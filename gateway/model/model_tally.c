#include "gateway/model/model_tally.h"

#include "base/text.h"

void model_tally_add(struct model_tally *tally, const char *model, int64_t tokens) {
    LOCK_SCOPE(&tally->lock);
    size_t i = 0;
    while (i < tally->models.count && !text_equal(tally->models.items[i], model))
        i++;
    if (i == TALLY_MOST_MODELS)
        return;
    if (i == tally->models.count)
        string_list_add(&tally->models, model);
    tally->tokens[i] += tokens;
}

const char *model_tally_busiest(const struct model_tally *tally) {
    size_t best = 0;
    for (size_t i = 1; i < tally->models.count; i++)
        if (tally->tokens[i] > tally->tokens[best])
            best = i;
    return tally->models.count > 0 ? tally->models.items[best] : NULL;
}

void model_tally_free(struct model_tally *tally) {
    string_list_free(&tally->models);
    pthread_mutex_destroy(&tally->lock);
}
