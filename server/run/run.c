#include "server/run/run.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/run/folders.h"

/* An agent that retries for ever must not grow the result for ever. */
enum { MOST_NOTES = 100 };

struct run *run_new(struct service *service, const struct peer *peer, struct run_request *asked,
                    struct run_terms *terms, struct lease *lease, int64_t upload_ms) {
    AUTO_FREE char *id = folder_new_id();
    struct run *run = memory_alloc(sizeof *run);
    *run = (struct run){
        .service = service,
        .peer = *peer,
        .asked = *asked,
        .created_ms = os_steady_ms(),
        .holders = 1,
        .takes_input = terms->agent && agent_info(terms->agent)->needs_model,
        .inbox = inbox_new(),
        .terms = *terms,
        .lease = lease,
        .summary = run_summary_new(id, peer->name, asked->agent, lease->id),
        .denied = json_array(),
        .events = -1,
    };
    run->id = run->summary.id;
    run->summary.timing_ms[TIMING_UPLOAD] = upload_ms;
    *asked = (struct run_request){0};
    *terms = (struct run_terms){0};
    stop_signal_init(&run->stop);
    pthread_mutex_init(&run->mutex, NULL);
    pthread_cond_init(&run->changed, NULL);
    return run;
}

struct run *run_hold(struct run *run) {
    run->holders++;
    return run;
}

void run_release(struct run **owner) {
    struct run *run = STEAL(*owner);
    if (!run || --run->holders > 0)
        return;
    lease_release(&run->lease);
    cleanup_close(&run->events);
    run_request_free(&run->asked);
    run_terms_free(&run->terms);
    stop_signal_destroy(&run->stop);
    inbox_free(run->inbox);
    pthread_mutex_destroy(&run->mutex);
    pthread_cond_destroy(&run->changed);
    run_summary_free(&run->summary);
    json_decref(run->denied);
    json_decref(run->check);
    free(run);
}

bool run_open_events(struct run *run, struct error *err) {
    AUTO_FREE char *folder = folder_path(run->service->state, RESULTS, run->id);
    AUTO_FREE char *path = path_join(folder, EVENTS_FILE);
    if (!folder_make(folder, err))
        return false;
    run->events = os_open(path, OPEN_APPEND);
    return run->events >= 0 || error_system(err, "cannot store the run");
}

void run_emit(struct run *run, const char *type, const json_t *data) {
    AUTO_FREE char *json = json_to_text(data);
    AUTO_FREE char *line = text_format("%s %s\n", type, json);
    LOCK_SCOPE(&run->mutex);
    if (run->events < 0)
        return;
    if (os_write(run->events, line, strlen(line))) {
        run->event_bytes += strlen(line);
        pthread_cond_broadcast(&run->changed);
        return;
    }
    /* Readers skip an unfinished last line, so nothing may follow it. */
    struct error err;
    error_format_system(&err, "cannot store the run's events");
    close(steal_fd(&run->events));
    stop_signal_raise(&run->stop, &err);
}

json_t *run_to_json(struct run *run, enum audience audience) {
    LOCK_SCOPE(&run->mutex);
    return run_summary_to_json(&run->summary, audience);
}

bool run_note_blocked(struct run *run, const char *target, const char *reason) {
    LOCK_SCOPE(&run->mutex);
    return run->summary.blocked_count < MOST_NOTES &&
           run_summary_add_blocked(&run->summary, target, reason);
}

void run_note_denied(struct run *run, const json_t *tool) {
    LOCK_SCOPE(&run->mutex);
    if (json_array_size(run->denied) < MOST_NOTES)
        json_array_append_new(run->denied,
                              json_pack("{ss? ss?}", "name", json_get_text(tool, "name"), "detail",
                                        json_get_text(tool, "detail")));
}

void run_announce_end(struct run *run) {
    LOCK_SCOPE(&run->mutex);
    run->finished = true;
    pthread_cond_broadcast(&run->changed);
}

bool run_await(struct run *run, uint64_t event_bytes, int64_t most_ms) {
    LOCK_SCOPE(&run->mutex);
    int64_t end = os_steady_ms() + most_ms;
    for (int64_t left = most_ms; left > 0 && !run->finished && run->event_bytes <= event_bytes;
         left = end - os_steady_ms())
        thread_wait_ms(&run->changed, &run->mutex, left);
    return run->finished;
}
