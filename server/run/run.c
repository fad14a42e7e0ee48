#include "server/run/run.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/run/folders.h"

/* An agent that retries for ever must not grow the result for ever. */
enum { MOST_NOTES = 100 };

static json_t *first_summary(const struct run *run) {
    /* clang-format off */
    return json_pack("{ss ss so sn sI sn sn s[] s{si si} sn s{sI} ss? sn}",
                     "id", run->id,
                     "status", "queued",
                     "agent", json_text(run->asked.agent),
                     "model",
                     "created_ms", (json_int_t)os_now_ms(),
                     "error", "error_code", "blocked",
                     "usage", "input_tokens", 0, "output_tokens", 0,
                     "isolation",
                     "timing_ms", "upload", (json_int_t)run->upload_ms,
                     "workspace", run->lease->id,
                     "workspace_version");
    /* clang-format on */
}

struct run *run_new(struct service *service, const struct peer *peer, struct run_request *asked,
                    struct lease *lease, int64_t upload_ms) {
    struct run *run = memory_alloc(sizeof *run);
    *run = (struct run){
        .service = service,
        .id = folder_new_id(),
        .peer = *peer,
        .asked = *asked,
        .created_ms = os_steady_ms(),
        .upload_ms = upload_ms,
        .holders = 1,
        .lease = lease,
        .denied = json_array(),
        .events = -1,
    };
    *asked = (struct run_request){0};
    stop_signal_init(&run->stop);
    pthread_mutex_init(&run->mutex, NULL);
    pthread_cond_init(&run->changed, NULL);
    run->summary = first_summary(run);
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
    stop_signal_destroy(&run->stop);
    pthread_mutex_destroy(&run->mutex);
    pthread_cond_destroy(&run->changed);
    json_decref(run->summary);
    json_decref(run->denied);
    free(run->id);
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

json_t *run_summary(struct run *run) {
    LOCK_SCOPE(&run->mutex);
    return json_deep_copy(run->summary);
}

void run_set(struct run *run, json_t *fields) {
    LOCK_SCOPE(&run->mutex);
    json_object_update(run->summary, fields);
    json_decref(fields);
}

void run_set_timing(struct run *run, const char *name, int64_t duration_ms) {
    LOCK_SCOPE(&run->mutex);
    json_object_set_new(json_object_get(run->summary, "timing_ms"), name,
                        json_integer(duration_ms));
}

static void add_count(json_t *counts, const char *name, int64_t more) {
    json_object_set_new(counts, name, json_integer(json_get_integer(counts, name) + more));
}

void run_add_usage(struct run *run, struct usage usage) {
    usage = usage_bounded(usage);
    LOCK_SCOPE(&run->mutex);
    json_t *counts = json_object_get(run->summary, "usage");
    add_count(counts, "input_tokens", usage.input_tokens);
    add_count(counts, "output_tokens", usage.output_tokens);
}

bool run_note_blocked(struct run *run, const json_t *blocked) {
    LOCK_SCOPE(&run->mutex);
    json_t *notes = json_object_get(run->summary, "blocked");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_equal(json_array_get(notes, i), blocked))
            return false;
    return json_array_size(notes) < MOST_NOTES &&
           json_array_append_new(notes, json_deep_copy(blocked)) == 0;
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
