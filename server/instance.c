#include "server/instance.h"

#include "base/file.h"
#include "base/os/system.h"

enum { LOCK_TRIES = 20, RETRY_MS = 10 };

static int open_lock(const char *state) {
    AUTO_FREE char *path = path_join(state, "serve.lock");
    return os_open(path, OPEN_UPDATE);
}

bool instance_is_running(const char *state) {
    AUTO_CLOSE int lock = open_lock(state);
    return lock >= 0 && !os_lock(lock, false);
}

bool instance_lock(const char *state, int *lock, struct error *err) {
    *lock = open_lock(state);
    if (*lock < 0)
        return error_system(err, "cannot lock %s", state);
    /* instance_is_running holds it for an instant. */
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (os_lock(*lock, false))
            return true;
        os_sleep_ms(RETRY_MS);
    }
    return error_set(err, ERROR_CONFLICT,
                     "another guestroom server is already running on %s; stop it, or use another "
                     "--home",
                     state);
}
