/* cli/peer/acp/question.h: puts the agent's question to the user: as a form if the editor has
 * those and the answer is more than one choice, and otherwise as a request for permission. */
#pragma once

#include "cli/peer/acp/view.h"

/* A zeroed one is closed. */
struct question {
    /* Its event. */
    json_t *asked;
    /* NULL for a form. */
    char *tool_call_id;
    /* 0 once the editor has replied. */
    int64_t call;
};

void question_open(struct question *question, struct view *view, const json_t *asked);
/* Once, when the editor has replied: a body for POST /v1/runs/{id}/input. Else NULL. */
json_t *question_take_answer(struct question *question);
/* `answer` is what the agent was told, by anyone, or NULL. */
void question_close(struct question *question, struct view *view, const char *answer);
