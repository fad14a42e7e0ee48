/* sandbox/supervisor.h: guestroom's side of the helper, which all POSIX back ends share. */
#pragma once

#include "sandbox/backend_internal.h"

struct supervisor_spec {
    /* The command that ends up running the helper, and what it gets as descriptors 4, 5… */
    const struct string_list *command;
    const int *descriptors;
    size_t descriptor_count;

    /* What the helper is to start. */
    const struct string_list *arguments;
    const struct buffer *input;
    /* If there are any, Landlock lets nothing else start. May be NULL. */
    const struct string_list *programs;
    /* The findings (helper/protocol.h) without which the program must not start. */
    unsigned required;
};

MUST_CHECK bool supervisor_start(struct jail *jail, const struct supervisor_spec *spec,
                                 struct error *err);
/* Has the helper, as an ordinary process of the host, start `arguments`. */
MUST_CHECK bool supervisor_start_outside(struct jail *jail, const struct string_list *arguments,
                                         const struct buffer *input, struct error *err);

/* For struct jail_backend. */
bool supervisor_check(struct jail *jail, struct error *err);
bool supervisor_stop(struct jail *jail, struct error *err);
extern const struct jail_freezer supervisor_freezer;
