/* client/remote/event_stream.h: reads a stream of server-sent events whose data is JSON. */
#pragma once

#include "base/json.h"
#include "base/stream.h"

struct event_reader {
    bool (*handle)(void *context, const char *type, json_t *data, struct error *err);
    void *context;
    /* Of the last whole event. */
    int64_t last_id;

    struct buffer line;
    struct buffer data;
    char type[32];
    int64_t id;
};

/* Takes the stream in pieces of any size. */
struct writer event_reader_input(struct event_reader *reader);
/* Drops an unfinished event, as before a new connection, and frees its memory. */
void event_reader_reset(struct event_reader *reader);
