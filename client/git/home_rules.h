/* client/git/home_rules.h: whether a path of a commit stays home, by the rules that the survey
 * applies to the files on disk. Paths start at the project's top, and need not exist now. */
#pragma once

#include "client/git/object_store.h"

struct home_rules;

/* Borrows the project. The store is open. */
struct home_rules *home_rules_new(const struct project *project, const struct string_list *includes,
                                  const struct object_store *store);
void home_rules_release(struct home_rules **owner);

enum home_verdict {
    HOME_STAYS = 's',
    HOME_GOES = 'g',
    /* Each version of the file must be read for a secret. */
    HOME_DEPENDS = 'd',
};

/* It judges the last part alone: all in a folder that stays home does so too. */
MUST_CHECK bool home_rules_judge(struct home_rules *rules, const char *path, enum file_kind kind,
                                 enum home_verdict *out, struct error *err);
/* What lies at the path on disk. */
enum file_kind home_rules_kind_now(const struct home_rules *rules, const char *path);

/* Adds every verdict so far, in a form that only the call below reads. */
void home_rules_write(const struct home_rules *rules, struct buffer *out);
/* Whether each of those is still what it was. */
bool home_rules_still_hold(struct home_rules *rules, const struct buffer *written);
