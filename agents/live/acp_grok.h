/* agents/live/acp_grok.h: what Grok adds to the Agent Client Protocol: questions, plans to approve,
 * and background work. Other agents send none of it, and ignore what is sent. */
#pragma once

#include "agents/live/dialogue.h"

/* The "_meta" of a prompt with these blocks. */
json_t *acp_grok_prompt_meta(const json_t *content);
/* Each returns whether the message is one of Grok's own. */
bool acp_grok_read(struct dialogue *dialogue, const json_t *message);
bool acp_grok_answer(struct dialogue *dialogue, const json_t *request, const json_t *answers);
