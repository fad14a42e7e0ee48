/* agents/dialects/tool_output.h: finds the text in a tool's result, whichever CLI gave it. */
#pragma once

#include "base/json.h"

/* Its start and its end, without secrets or anything that a terminal would obey. May be empty. */
char *tool_output_text(const json_t *result, const struct string_list *secrets);
