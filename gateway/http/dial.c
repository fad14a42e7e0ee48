#include "gateway/http/dial.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "gateway/http/socket_stream.h"

#include <errno.h>

enum { LOOKUP_MS = 30 * 1000, HEAD_START_MS = 250, CONNECT_MS = 15 * 1000 };

/* The system's resolver can't be interrupted, so it gets a thread that owns all that it touches
 * and answers through a socket, to which nobody may be listening by then. */
struct lookup {
    char *host;
    os_socket answer;
};

static void lookup_free(struct lookup *lookup) {
    socket_close(lookup->answer);
    free(lookup->host);
    free(lookup);
}

static void *look_up(void *context) {
    struct lookup *lookup = context;
    struct addresses found = {0};
    found.count = ip_resolve(lookup->host, found.items, COUNT_OF(found.items));
    struct socket_stream stream = {lookup->answer, NO_SOCKET, LOOKUP_MS};
    struct error ignored;
    socket_stream_writer(&stream).write(&stream, &found, sizeof found, &ignored);
    lookup_free(lookup);
    return NULL;
}

bool dial_resolve(const char *host, os_socket stop, struct addresses *out, struct error *err) {
    *out = (struct addresses){.count = 1};
    if (ip_parse(host, &out->items[0]))
        return true;

    os_socket pair[2];
    if (!socket_pair(pair))
        return error_system(err, "cannot look up %s", host);
    AUTO_SOCKET os_socket answer = pair[0];
    struct lookup *lookup = memory_alloc(sizeof *lookup);
    *lookup = (struct lookup){text_copy(host), pair[1]};
    if (!thread_start(look_up, lookup, NULL, err)) {
        lookup_free(lookup);
        return false;
    }
    struct socket_stream stream = {answer, stop, LOOKUP_MS};
    struct reader reader = socket_stream_reader(&stream);
    size_t got = 0;
    if (!reader_fill(&reader, out, sizeof *out, &got, err) || got < sizeof *out)
        return error_set(err, ERROR_UNREACHABLE, "the host's resolver gave no answer for %s", host);
    return true;
}

/* Connections that are under way. Each new one starts when another fails or has had its head start,
 * so a broken IPv6 route costs a moment instead of a timeout. */
struct race {
    /* The first is the stop; the others are attempts, oldest first. */
    struct socket_watch watches[4];
    size_t count;
    int last_cause;
};

static void race_drop(struct race *race, size_t index) {
    socket_close(race->watches[index].socket);
    race->count--;
    memmove(&race->watches[index], &race->watches[index + 1],
            (race->count - index) * sizeof race->watches[0]);
}

static bool race_enter(struct race *race, const struct ip_address *address, uint16_t port) {
    os_socket attempt = socket_connect(address, port);
    if (attempt == NO_SOCKET) {
        race->last_cause = errno;
        return false;
    }
    if (race->count == COUNT_OF(race->watches))
        race_drop(race, 1);
    race->watches[race->count++] = (struct socket_watch){attempt, .write = true};
    return true;
}

static os_socket race_winner(struct race *race) {
    for (size_t i = race->count - 1; i > 0; i--) {
        if (!race->watches[i].ready)
            continue;
        if (socket_is_connected(race->watches[i].socket))
            return steal_socket(&race->watches[i].socket);
        race->last_cause = errno;
        race_drop(race, i);
    }
    return NO_SOCKET;
}

static os_socket race_run(struct race *race, const struct addresses *addresses, uint16_t port) {
    os_socket winner = NO_SOCKET;
    for (size_t next = 0; winner == NO_SOCKET && (next < addresses->count || race->count > 1);) {
        if (next < addresses->count && !race_enter(race, &addresses->items[next++], port))
            continue;
        bool all_started = next == addresses->count;
        bool any =
            socket_wait(race->watches, race->count, all_started ? CONNECT_MS : HEAD_START_MS);
        if (race->watches[0].ready || (!any && all_started)) {
            race->last_cause = ETIMEDOUT;
            break;
        }
        winner = race_winner(race);
    }
    return winner;
}

bool dial_connect(const struct authority *target, const struct addresses *addresses, os_socket stop,
                  os_socket *out, struct error *err) {
    if (addresses->count == 0)
        return error_set(err, ERROR_UNREACHABLE, "the host finds no address for %s; check the name",
                         target->host);
    struct race race = {.watches = {{stop, .read = true}}, .count = 1};
    *out = race_run(&race, addresses, target->port);
    while (race.count > 1)
        race_drop(&race, 1);
    AUTO_FREE char *shown = authority_to_text(target);
    return *out != NO_SOCKET ||
           error_set(err, ERROR_UNREACHABLE, "the host can't connect to %s: %s", shown,
                     strerror(race.last_cause));
}
