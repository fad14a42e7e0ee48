/* gateway/model/model_error.h: failures of a model call, read from a provider and written for an
 * SDK. */
#pragma once

#include "base/json.h"
#include "policy/share.h"

/* ERROR_HOST_KEY if this error reply, with the key already redacted, refuses the host's key. */
MUST_CHECK bool model_error_check_key(const struct share *share, unsigned status, const char *body,
                                      struct error *err);

/* As error_http_status, but a refused host key stays a 401, which no SDK tries again. */
unsigned model_error_status(const struct error *err);
/* Whether to send this header as "false". Anthropic's and OpenAI's SDKs would otherwise sleep until
 * a quota resets, and say nothing. */
#define SHOULD_RETRY_HEADER "X-Should-Retry"
bool model_error_is_final(const struct error *err);
/* Our "error" object, with the fields added that each vendor's SDK looks for. */
char *model_error_body(const struct error *err);
