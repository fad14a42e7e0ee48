/* client/select/includes.h: what --include names: a path from the project's top, or a pattern as in
 * .gitignore. Safe from any thread. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

struct includes;

struct includes *includes_new(const char *root, const struct string_list *typed);
void includes_free(struct includes *includes);

bool includes_match(struct includes *includes, const char *path, bool is_folder);
/* Whether one of them names something below this folder. */
bool includes_lead_into(const struct includes *includes, const char *folder);
/* Adds those that have matched nothing. */
void includes_list_unmatched(const struct includes *includes, struct string_list *out);
uint64_t includes_digest(const struct includes *includes);
