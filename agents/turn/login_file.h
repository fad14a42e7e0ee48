/* agents/turn/login_file.h: what of a login file may be lent, and what may come back. Pure
 * functions. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* A copy with just the given paths, such as "providers/cline"; with none, all of it. */
json_t *login_file_select(const json_t *login, const struct string_list *paths);

/* Where `to` has a field with one of these names, gives it the value that `from` has in the same
 * place, if that could be a token or a date. Nothing is added or removed. True if any changed. */
bool login_file_refresh(json_t *to, const json_t *from, const struct string_list *names);

/* Adds the values whose names speak of a token, key or secret, from JSON or `name = value` lines.
 */
void login_file_secrets(const struct buffer *text, struct string_list *secrets);
