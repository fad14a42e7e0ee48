#include "server/run/stop_signal.h"

void brake_init(struct brake *brake) {
    *brake = (struct brake){0};
    pthread_mutex_init(&brake->mutex, NULL);
}

void brake_destroy(struct brake *brake) {
    pthread_mutex_destroy(&brake->mutex);
}

void brake_attach(struct brake *brake, struct jail *jail) {
    LOCK_SCOPE(&brake->mutex);
    brake->jail = jail;
}

void brake_pull(struct brake *brake, const struct error *cause) {
    LOCK_SCOPE(&brake->mutex);
    if (brake->cause.code == ERROR_NONE)
        brake->cause = *cause;
    if (brake->jail)
        jail_wake(brake->jail);
}

bool brake_check(struct brake *brake, struct error *err) {
    LOCK_SCOPE(&brake->mutex);
    if (brake->cause.code == ERROR_NONE)
        return true;
    *err = brake->cause;
    return false;
}
