/* gateway/model/model_error.h: failures of a model call, read from a provider and written for an
 * SDK. */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "policy/share.h"

/* ERROR_HOST_KEY if this error reply, with the key already redacted, refuses the host's key. */
MUST_CHECK bool model_error_check_key(const struct share *share, unsigned status, const char *body,
                                      struct error *err);

/* What the host should set instead, after such a failure: "a working key", or something closer. */
const char *model_error_wanted_key(const struct error *err);

/* Writes a provider's error without the ids of the host's organisation, project or account. */
void model_error_hide_account(struct span error, struct buffer *out);

/* As error_http_status, but a refused host key stays a 401, which no SDK tries again. */
unsigned model_error_status(const struct error *err);
/* Whether to send this header as "false". Anthropic's and OpenAI's SDKs would otherwise sleep until
 * a quota resets, and say nothing. */
#define SHOULD_RETRY_HEADER "X-Should-Retry"
bool model_error_is_final(const struct error *err);
/* Our "error" object, with the fields added that each vendor's SDK looks for. */
char *model_error_body(const struct error *err);
