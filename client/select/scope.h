/* client/select/scope.h: the rules in force in each folder of a project: git's, those of the
 * nearest checkout alone, and .guestroomignore's, which hold for tracked files too. Paths start at
 * the project's top. Safe from any thread. */
#pragma once

#include "base/json.h"
#include "base/os/dir.h"
#include "client/select/includes.h"

#define OWN_RULES ".guestroomignore"

struct scopes;
struct scope;

/* A project that lies inside a checkout comes under that checkout's rules. Borrows `includes`. */
struct scopes *scopes_new(const char *root, struct includes *includes);
void scopes_free(struct scopes *scopes);

/* The scope inside a folder. `outer` is NULL for the project's top. */
const struct scope *scope_enter(struct scopes *scopes, const struct dir *folder, const char *path,
                                const struct scope *outer);

/* Differs if anything does by which the folder's entries are judged. `outer` is the digest of the
 * folder above, or 0. */
uint64_t scope_digest(const struct scopes *scopes, const struct scope *scope, uint64_t outer);
/* Whether each survey must enter the folder: its rules may change from outside it, or
 * scopes_describe needs them. Outside a checkout, that is not so of a .gitignore that is sent. */
bool scope_is_needed(const struct scope *scope, bool all_is_sent);

/* Once the top is entered: the top of the checkout that the project is in, or NULL. */
const char *scopes_checkout_top(const struct scopes *scopes);

struct verdict {
    /* What keeps it home, to show; NULL if nothing does. */
    const char *ignored_by;
    /* --include names this very path. */
    bool named;
    /* Git would ignore it if it were not tracked. */
    bool only_as_tracked;
};

MUST_CHECK bool scope_judge(const struct scopes *scopes, const struct scope *scope,
                            const char *path, bool is_folder, struct verdict *out,
                            struct error *err);

/* After the walk: what a host needs in order to judge as git does here, in the form of
 * transfer/tree/outside_rules.h. `goes` tells whether the host gets a file. Nothing is said of what
 * .guestroomignore names. */
json_t *scopes_describe(const struct scopes *scopes, bool (*goes)(void *context, const char *path),
                        void *context);
