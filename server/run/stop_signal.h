/* server/run/stop_signal.h: how any thread stops a run, and the one reason that it gives. */
#pragma once

#include "sandbox/jail.h"

struct brake {
    pthread_mutex_t mutex;
    struct error cause;
    /* The jail to wake, while there is one. */
    struct jail *jail;
};

void brake_init(struct brake *brake);
void brake_destroy(struct brake *brake);
void brake_attach(struct brake *brake, struct jail *jail);

/* The first cause stays. */
void brake_pull(struct brake *brake, const struct error *cause);
/* False, with the cause, once it has been pulled. */
MUST_CHECK bool brake_check(struct brake *brake, struct error *err);
