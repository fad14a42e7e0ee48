/* transfer/edits/secret_search.h: looks for the host's secrets in what a peer would get.
 * It guards against an agent that saves its environment, not one that encodes it.
 * An empty string is no secret. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

MUST_CHECK bool secret_search_stream(const struct string_list *secrets, const struct reader *from,
                                     bool *found, struct error *err);
/* Adds, in order, the paths in an edits file whose name or new bytes hold a secret. */
MUST_CHECK bool secret_search(const struct string_list *secrets, const char *edits_path,
                              struct string_list *found, struct error *err);
/* Puts stars in place of each secret in the names of what the edits file omits. */
MUST_CHECK bool secret_mask_names(const struct string_list *secrets, const char *edits_path,
                                  struct error *err);
