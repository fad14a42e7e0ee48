/* client/select/checkout.h: what git knows of a working tree, read with no git program. */
#pragma once

#include "base/error.h"
#include "transfer/tree/ignore.h"

struct checkout;

/* NULL unless the folder at `top` has a .git that is, or names, a repository. */
struct checkout *checkout_open(const char *top);
/* Accepts NULL. */
void checkout_close(struct checkout *checkout);

/* The real path of the folder that holds the repository's objects, hooks and settings. */
const char *checkout_store(const struct checkout *checkout);

/* The user's global ignore file and the repository's info/exclude, as rules for `folder`. */
struct ignore *checkout_excludes(const struct checkout *checkout, const char *folder);

/* `path` starts at the checkout's top. The first call reads the index. Safe from any thread. */
MUST_CHECK bool checkout_tracks(struct checkout *checkout, const char *path, bool is_folder,
                                bool *out, struct error *err);
