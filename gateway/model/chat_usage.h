/* gateway/model/chat_usage.h: makes a streamed chat completion report its usage, unseen by the
 * caller. The report is one more event, with no choices, on which a caller that did not ask may
 * trip. */
#pragma once

#include "base/stream.h"

/* Turns the report on in a JSON object. False if it does not stream, or asks already. */
bool chat_usage_ask(struct buffer *call);
/* Takes out again what chat_usage_ask put in. */
void chat_usage_withdraw(struct buffer *call);

/* Zeroed at the start of a stream. */
struct usage_hider {
    struct buffer line;
    bool dropped_last;
};

/* Passes on each whole line but those of the report. */
void usage_hider_add(struct usage_hider *hider, struct span bytes, struct buffer *out);
/* Passes on the rest, and frees the hider. */
void usage_hider_finish(struct usage_hider *hider, struct buffer *out);
