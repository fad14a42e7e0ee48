/* server/http/form.h: reads multipart/form-data as it arrives, in constant memory.
 * The HTTP library's reader misses unquoted names, a boundary that is followed by a charset, and
 * where one part ends and the next begins; real clients send all three. */
#pragma once

#include "base/stream.h"

struct form_listener {
    /* A part begins: says where its bytes go. */
    bool (*begin)(void *context, const char *name, struct writer *out, struct error *err);
    bool (*end)(void *context, struct error *err);
    void *context;
};

struct form;

/* `content_type` may be NULL. */
bool form_is_multipart(const char *content_type);
MUST_CHECK bool form_open(const char *content_type, struct form_listener listener,
                          struct form **out, struct error *err);
struct writer form_writer(struct form *form);
/* Of the part that has begun, or NULL if it gives none. */
const char *form_file_name(const struct form *form);
/* Fails unless the closing boundary came. */
MUST_CHECK bool form_finish(const struct form *form, struct error *err);
/* Accepts NULL. */
void form_free(struct form *form);
