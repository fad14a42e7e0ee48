/* gateway/model/model_headers.h: which headers pass between a caller and a provider, and where keys
 * go.
 */
#pragma once

#include "policy/share.h"

/* Adds each key that a caller presents, in the headers or the query of any vendor's SDK. */
void model_keys_presented(const struct string_list *headers, const char *target,
                          struct string_list *out);

/* Adds those of the caller's headers that are passed on, and the host's key. */
MUST_CHECK bool model_headers_for_provider(const struct share *share,
                                           const struct string_list *sent, struct string_list *out,
                                           struct error *err);
/* Adds those of the provider's headers that are passed on, without the secrets. */
void model_headers_for_caller(const struct string_list *received, const struct string_list *secrets,
                              struct string_list *out);
