/* client/git/history_choice.h: how much of a project's git history goes to a host. */
#pragma once

#include "client/project.h"

enum history_extent { HISTORY_UNSAID, HISTORY_NONE, HISTORY_LAST, HISTORY_ALL };

struct history_choice {
    enum history_extent extent;
    /* For HISTORY_LAST: how many commits of each branch. */
    int64_t commits;
};

/* From a number, "all" or "none". NULL is HISTORY_UNSAID. */
MUST_CHECK bool history_choice_parse(const char *text, struct history_choice *out,
                                     struct error *err);
char *history_choice_show(struct history_choice choice);

/* What the project remembers, which is HISTORY_UNSAID at first. */
MUST_CHECK bool history_choice_load(const struct project *project, struct history_choice *out,
                                    struct error *err);
MUST_CHECK bool history_choice_may_save(const struct project *project, struct error *err);
MUST_CHECK bool history_choice_save(const struct project *project, struct history_choice choice,
                                    struct error *err);
