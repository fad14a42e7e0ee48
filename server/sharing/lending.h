/* server/sharing/lending.h: shares an agent or a provider, or changes how it is shared.
 * It takes two steps, so that the operator reads the warnings before anything is lent. */
#pragma once

#include "base/buffer.h"
#include "policy/share.h"
#include "server/store/store.h"

/* As typed. What is NULL or false stays as it was. */
struct lending_request {
    const char *name;
    const char *path;
    /* "default" goes back to the vendor's own. */
    const char *base_url;
    /* For a provider that is not built in; "openai" at first. */
    const char *api;
    /* Parted by commas, semicolons or spaces; "all" or nothing allows any. */
    const char *models;
    /* A key file's bytes or a paste, and what messages call it. */
    const struct buffer *key_text;
    const char *key_source;
    bool login;
    bool accept_terms;
    /* A share that is switched off stays off. */
    bool keep_switch;
};

/* Starts zeroed. */
struct lending {
    struct share share;
    /* What was stored under its name when it was prepared; zeroed if nothing was. */
    struct share before;
    /* Sentences for the operator. */
    struct string_list notes;
    struct string_list warnings;
    /* After the commit: what the agent's program gave as its version, if it was started. */
    char *version;
};

#define AUTO_LENDING AUTO(lending_free)

/* Changes nothing. A new login without `accept_terms` is ERROR_POLICY, with the notice to accept.
 */
MUST_CHECK bool lending_prepare(struct store *store, const struct lending_request *request,
                                struct lending *lending, struct error *err);
/* Starts an agent once in the jail, then stores the share. May add warnings.
 * ERROR_CONFLICT if the agent's share was changed, switched off or removed meanwhile. */
MUST_CHECK bool lending_commit(struct store *store, const struct lending_request *request,
                               struct lending *lending, struct error *err);
void lending_free(struct lending *lending);

/* Adds the names of the shares, other than `name`, that have `key`, which may be NULL. */
MUST_CHECK bool lending_key_holders(struct store *store, const char *name, const char *key,
                                    struct string_list *out, struct error *err);
/* Removes a share. Adds a note if others hold a copy of its key. */
MUST_CHECK bool lending_end(struct store *store, const char *name, struct string_list *notes,
                            struct error *err);

/* Every agent and provider that is or could be shared, agents first: rows as shares_list has them,
 * with "shared", "title", "needs_key", "has_login" and "tested" too. The "path" of an agent that is
 * not shared is where it was found, or null; "problem" is set if its descriptor is wrong. */
MUST_CHECK bool lending_choices(struct store *store, json_t **out, struct error *err);
