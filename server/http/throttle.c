#include "server/http/throttle.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "server/http/acceptor.h"

#include <xxhash.h>

enum { FREE_FAILURES = 10, STEP_MS = 100, LONGEST_MS = 2000, FORGIVEN_AFTER_MS = 60000 };

/* Addresses that share a slot share a count, which keeps the table's size fixed. */
static struct record {
    int64_t failures;
    int64_t last_ms;
} records[1024];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int64_t delay_after(int64_t failures) {
    return SMALLER(LARGER(failures - FREE_FAILURES, 0) * STEP_MS, LONGEST_MS);
}

int64_t throttle_delay_ms(const struct ip_address *address, int64_t now_ms) {
    LOCK_SCOPE(&mutex);
    struct record *record = &records[XXH3_64bits(address, sizeof *address) % COUNT_OF(records)];
    record->failures = now_ms - record->last_ms > FORGIVEN_AFTER_MS ? 1 : record->failures + 1;
    record->last_ms = now_ms;
    return delay_after(record->failures);
}

void throttle_wrong_secret(const struct request *request) {
    struct ip_address address = socket_remote_address(request->socket);
    int64_t delay = request->tunnelled ? delay_after(++request->tunnelled->wrong_secrets)
                                       : throttle_delay_ms(&address, os_steady_ms());
    /* A connection that has ended gives up its thread early, but gets no early answer. */
    for (; delay > 0 && !socket_is_hung_up(request->socket); delay -= STEP_MS)
        os_sleep_ms(STEP_MS);
    if (delay > 0)
        socket_shut_down(request->socket);
}
