/* client/select/survey.h: walks a project and sorts its files into those to send, those that the
 * host has already, and those that stay home. */
#pragma once

#include "base/json.h"
#include "client/project.h"
#include "client/select/survey_memory.h"
#include "transfer/tree/listing.h"

struct survey {
    /* Sorted. */
    struct listing to_send;
    /* Sorted. */
    struct kept_home *kept;
    size_t kept_count;
    /* Of all that does not stay home. */
    uint64_t files;
    uint64_t bytes;
    struct string_list unmatched_includes;
    /* What a host needs, besides the files, to ignore what git ignores here. */
    json_t *ignore_rules;
    bool in_checkout;
    int64_t started_ms;
};

#define AUTO_SURVEY AUTO(survey_free)

/* Sets `shared` in the mirror, and renews the stamps of files that were only
 * touched. `out` is zeroed, or holds an earlier survey. */
MUST_CHECK bool survey_project(const struct project *project, const struct string_list *includes,
                               struct mirror *mirror, struct survey *out, struct error *err);
/* With the same outcome, but it lists only the folders that `memory` can't speak for. That may be
 * NULL. */
MUST_CHECK bool survey_changes(const struct project *project, const struct string_list *includes,
                               struct survey_memory *memory, struct mirror *mirror,
                               struct survey *out, struct error *err);
bool survey_sends(const struct survey *survey, const char *path);
void survey_free(struct survey *survey);
