/* client/select/checkout.h: what git knows of a working tree. Paths start at the checkout's top. */
#pragma once

#include "base/string_list.h"
#include "transfer/tree/folder_rules.h"

struct checkout;

/* NULL unless the folder at `top` has a .git that is, or names, a repository, even a broken one. */
struct checkout *checkout_open(const char *top);
/* Accepts NULL. */
void checkout_close(struct checkout *checkout);

/* Whether git would take it for a repository. */
bool checkout_is_sound(const struct checkout *checkout);
/* The real path of the folder that holds the repository's objects, hooks and settings. */
const char *checkout_store(const struct checkout *checkout);

/* Reads git's settings, which the calls below need. *rules become those from outside the working
 * tree, for `folder`: the global ignore file, info/exclude and core.ignoreCase. No git program
 * below `untrusted` is run. */
MUST_CHECK bool checkout_load(struct checkout *checkout, const char *untrusted, const char *folder,
                              struct folder_rules *rules, struct error *err);

/* These read the index when they first need it. They are safe from any thread. */

MUST_CHECK bool checkout_tracks(struct checkout *checkout, const char *path, bool is_folder,
                                bool *out, struct error *err);
/* For a file that is not on disk: adds its text if a sparse checkout has left it out. */
MUST_CHECK bool checkout_read_left_out(struct checkout *checkout, const char *path,
                                       struct buffer *out, struct error *err);
/* NULL for a sparse checkout, and where the index can't be read. */
const struct string_list *checkout_list_tracked(struct checkout *checkout);
