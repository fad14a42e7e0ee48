/* gateway/model/chat_usage.h: makes a streamed chat completion report its usage, unseen by the
 * caller. The report is one more event, with no choices, on which a caller that did not ask may
 * trip. */
#pragma once

#include "base/stream.h"

/* Writes the call with the report turned on. False if it does not stream, or asks already. */
bool chat_usage_ask(struct span call, struct buffer *out);
/* Writes a call that chat_usage_ask wrote, without the request for a report. */
void chat_usage_withdraw(struct span call, struct buffer *out);

/* Zeroed at the start of a stream. */
struct usage_hider {
    struct buffer line;
    bool dropped_last;
};

/* Passes on each whole line but those of the report. */
void usage_hider_add(struct usage_hider *hider, struct span bytes, struct buffer *out);
/* Passes on the rest, and frees the hider. */
void usage_hider_finish(struct usage_hider *hider, struct buffer *out);
