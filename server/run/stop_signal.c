#include "server/run/stop_signal.h"

void stop_signal_init(struct stop_signal *stop) {
    *stop = (struct stop_signal){0};
    pthread_mutex_init(&stop->mutex, NULL);
}

void stop_signal_destroy(struct stop_signal *stop) {
    pthread_mutex_destroy(&stop->mutex);
}

void stop_signal_attach(struct stop_signal *stop, struct jail *jail) {
    LOCK_SCOPE(&stop->mutex);
    stop->jail = jail;
}

void stop_signal_wake(struct stop_signal *stop) {
    LOCK_SCOPE(&stop->mutex);
    if (stop->jail)
        jail_wake(stop->jail);
}

void stop_signal_raise(struct stop_signal *stop, const struct error *cause) {
    LOCK_SCOPE(&stop->mutex);
    if (stop->cause.code == ERROR_NONE)
        stop->cause = *cause;
    if (stop->jail)
        jail_wake(stop->jail);
}

bool stop_signal_check(struct stop_signal *stop, struct error *err) {
    LOCK_SCOPE(&stop->mutex);
    if (stop->cause.code == ERROR_NONE)
        return true;
    *err = stop->cause;
    return false;
}
