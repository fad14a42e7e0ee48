#include "server/reach/way.h"

#include "auth/host_url.h"
#include "base/os/system.h"
#include "base/text.h"

enum { NAP_MS = 100 };

struct way_state way_state_of(struct way_task *task) {
    LOCK_SCOPE(&task->mutex);
    return task->state;
}

void way_set_url(struct way_task *task, const char *host, uint16_t port) {
    AUTO_FREE char *url = host_url_make(host, port);
    LOCK_SCOPE(&task->mutex);
    text_store(task->state.url, sizeof task->state.url, url);
}

static void set(struct way_task *task, enum way_phase phase, const char *address,
                const char *message, const char *remedy) {
    LOCK_SCOPE(&task->mutex);
    struct way_state *state = &task->state;
    state->phase = phase;
    text_store(state->address, sizeof state->address, address);
    text_store(state->message, sizeof state->message, message);
    text_store(state->remedy, sizeof state->remedy, remedy);
}

void way_succeed(struct way_task *task, const char *address, const char *how) {
    set(task, WAY_UP, address, how, "");
}

void way_fail(struct way_task *task, const char *remedy, const char *format, ...) {
    AUTO_BUFFER struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&message, format, arguments);
    va_end(arguments);
    set(task, WAY_FAILED, "", buffer_text(&message), remedy);
}

bool way_pause(const struct way_task *task, int64_t duration_ms) {
    for (int64_t end = os_steady_ms() + duration_ms; !task->stopping && os_steady_ms() < end;)
        os_sleep_ms(NAP_MS);
    return !task->stopping;
}
