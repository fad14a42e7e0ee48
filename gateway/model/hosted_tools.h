/* gateway/model/hosted_tools.h: takes out of a model call every tool that the provider would run
 * itself: search, fetch, code execution, remote MCP, and any kind that is not known to run at the
 * caller.
 */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"
#include "policy/share.h"

/* Writes `call`, a parsed JSON object, to `out` without them, and names them in `removed`. */
void hosted_tools_remove(enum model_api api, struct span call, struct buffer *out,
                         struct string_list *removed);
