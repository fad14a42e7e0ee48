/* transfer/tree/outside_rules.h: what decides what git ignores in a project, and is not among the
 * files that are sent. It is a run's field "ignore_rules", in which all is optional:
 *
 *   {"folders": {PATH: {"repository": {"exclude": TEXT, "ignore_case": BOOL, "ignored": BOOL},
 *                       "gitignore": TEXT}},
 *    "tracked": [PATH]}
 *
 * The top's PATH is "", and a TEXT is that of an ignore file in the folder. With "repository", the
 * folder inherits no rule but "exclude". "gitignore" stands for a .gitignore that was not sent, and
 * "tracked" names files that git tracks and the host lacks. */
#pragma once

#include "base/json.h"
#include "transfer/tree/folder_rules.h"

/* These describe the folder at `path`, whose path within the chain of rules is `rules_path`. */

/* `rules` are those in force before the folder's own .gitignore. */
void outside_rules_set_repository(json_t *outside, const char *path, const char *rules_path,
                                  const struct folder_rules *rules);
/* The rules that `chain` has over `inherited`. */
void outside_rules_set_gitignore(json_t *outside, const char *path, const char *rules_path,
                                 const struct ignore *chain, const struct ignore *inherited);

void outside_rules_add_tracked(json_t *outside, const char *path);

/* ERROR_BAD_REQUEST unless it has the form above. */
MUST_CHECK bool outside_rules_check(const json_t *outside, struct error *err);

/* These two accept NULL. */

/* Brings in what was said of a folder, before its .gitignore is read. */
void outside_rules_apply(const json_t *outside, const char *path, struct folder_rules *rules);
/* Sorted. */
void outside_rules_list_tracked(const json_t *outside, struct string_list *out);
