/* server/run/kept_edits.h: the forms in which a finished run's edits are kept. Small edits stay
 * as they are. Others get their compact parts, and large ones are kept only as those. */
#pragma once

#include "policy/limits.h"

/* Makes the compact parts. Returns the patch, or NULL if it is too large for a result or is not
 * text. One worker does both. */
char *kept_edits_store(const char *state, const char *run_id, const struct limits *limits);

struct plain_edits {
    /* NULL if the run never got to change anything. */
    char *path;
    /* The temporary folder that holds it, if it had to be expanded. */
    char *room;
};

MUST_CHECK bool kept_edits_find_plain(const char *state, const char *run_id,
                                      const struct limits *limits, struct plain_edits *out,
                                      struct error *err);
void plain_edits_free(struct plain_edits *edits);
