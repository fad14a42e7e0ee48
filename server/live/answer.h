/* server/live/answer.h: reads an answer to a question, as people type one. */
#pragma once

#include "base/json.h"

/* `question` is as its event has it, and `body` has "text", "choices" or neither. *out is a list of
 * labels and free text. ERROR_BAD_REQUEST lists the choices. */
MUST_CHECK bool answer_read(const json_t *question, const json_t *body, json_t **out,
                            struct error *err);
