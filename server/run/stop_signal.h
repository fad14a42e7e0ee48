/* server/run/stop_signal.h: how any thread stops a run, and the one reason that it gives. */
#pragma once

#include "sandbox/jail.h"

struct stop_signal {
    pthread_mutex_t mutex;
    struct error cause;
    /* The jail to wake, while there is one. */
    struct jail *jail;
};

void stop_signal_init(struct stop_signal *stop);
void stop_signal_destroy(struct stop_signal *stop);
void stop_signal_attach(struct stop_signal *stop, struct jail *jail);

/* Stops nothing, but has the run's thread look up from its jail. */
void stop_signal_wake(struct stop_signal *stop);
/* The first cause stays. */
void stop_signal_raise(struct stop_signal *stop, const struct error *cause);
/* False, with the cause, once it has been pulled. */
MUST_CHECK bool stop_signal_check(struct stop_signal *stop, struct error *err);
