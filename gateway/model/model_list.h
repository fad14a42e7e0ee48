/* gateway/model/model_list.h: which models a share's list lets through. */
#pragma once

#include "base/stream.h"
#include "policy/share.h"

/* The name without Google's "models/". It points into `model`. */
const char *model_bare_name(const struct share *share, const char *model);
/* For a name as a call gives it. */
bool model_is_shared(const struct share *share, const char *model);

/* Writes a provider's list of models without those that the share leaves out. */
MUST_CHECK bool model_list_filter(const struct share *share, struct span list, struct buffer *out,
                                  struct error *err);
