#include "client/session/session.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/run/steer.h"
#include "client/session/attach_stream.h"
#include "client/session/keep_alive.h"

static void set_run_id(struct session *session, const char *id) {
    LOCK_SCOPE(&session->mutex);
    text_store(session->run_id, sizeof session->run_id, id);
}

static void pass_event_on(void *context, const char *type, const json_t *data) {
    struct session *session = context;
    if (*session->run_id == '\0')
        set_run_id(session, session->turn.run->id);
    if (session->watcher.event)
        session->watcher.event(session->watcher.context, type, data);
}

static void pass_tick_on(void *context, enum activity activity, uint64_t done, uint64_t total) {
    const struct session *session = context;
    if (session->watcher.tick)
        session->watcher.tick(session->watcher.context, activity, done, total);
}

static void keep_connection(struct session *session) {
    const struct client_run *turn = &session->turn;
    session->keep_alive =
        keep_alive_start(turn->remote.connection, turn->host_info.limits.idle_seconds);
}

bool session_open(struct project *project, const struct client_run_options *options,
                  struct watcher watcher, struct session **out, struct error *err) {
    static const struct run_inputs none = {0};
    AUTO_SESSION struct session *session = memory_alloc(sizeof *session);
    session->project = project;
    session->watcher = watcher;
    pthread_mutex_init(&session->mutex, NULL);
    pthread_mutex_init(&session->side_mutex, NULL);
    session->options = *options;
    session->options.prompt = "";
    session->options.inputs = &none;
    session->options.live = true;
    session->options.memory = survey_memory_new(true);
    struct client_run *turn = &session->turn;
    if (!client_run_prepare(
            turn, project, &session->options,
            (struct watcher){pass_tick_on, pass_event_on, session, watcher.wants_all}, err) ||
        !remote_open(project, turn->remote.host.url, (struct watcher){0}, &session->side, err))
        return false;
    slot_free(&turn->slot);
    session->conversation = turn->run->conversation;
    session->options.continues = false;
    session->options.resume = NULL;
    if (!host_info_has(&turn->host_info, "live"))
        project_notify(project,
                       "%s has an older guestroom, which starts the agent anew for each turn, and "
                       "passes on no questions and no messages in mid-turn",
                       turn->remote.host.name);
    keep_connection(session);
    *out = STEAL(session);
    return true;
}

void session_release(struct session **owner) {
    struct session *session = STEAL(*owner);
    if (!session)
        return;
    keep_alive_stop(&session->keep_alive);
    attach_stream_close(&session->attached);
    remote_close(&session->side);
    client_run_free(&session->turn);
    survey_memory_release(&session->options.memory);
    pthread_mutex_destroy(&session->mutex);
    pthread_mutex_destroy(&session->side_mutex);
    free(session);
}

/* Without the stream, the next turn is only slower. */
static void stay_attached(struct session *session) {
    const struct client_run *turn = &session->turn;
    const char *workspace = turn->run->workspace;
    if (!host_info_has(&turn->host_info, "live") ||
        attach_stream_holds(session->attached, workspace))
        return;
    struct error err;
    attach_stream_close(&session->attached);
    if (!attach_stream_open(&session->side.host, workspace, &session->attached, &err))
        project_notify(session->project, "%s", err.message);
}

static bool prepare(struct session *session, const struct client_run_options *options,
                    struct error *err) {
    if (client_run_prepare_next(&session->turn, options, err))
        return true;
    if (err->code != ERROR_NOT_FOUND)
        return false;
    /* The host has lost the last run, which is said only once. */
    project_notify(session->project, "%s", err->message);
    return client_run_prepare_next(&session->turn, options, err);
}

bool session_take_turn(struct session *session, const char *prompt, const struct run_inputs *inputs,
                       struct error *err) {
    struct client_run *turn = &session->turn;
    struct client_run_options options = session->options;
    options.prompt = prompt;
    options.inputs = inputs;
    options.conversation = session->conversation;
    /* The host may have started anew, with other settings. */
    if (attach_stream_has_broken(session->attached))
        turn->knows_host = false;

    keep_alive_stop(&session->keep_alive);
    os_bind_interrupts(&session->interrupts);
    bool taken = prepare(session, &options, err) && client_run_execute(turn, err);
    os_bind_interrupts(NULL);
    session_forget_interrupts(session);
    set_run_id(session, "");
    slot_free(&turn->slot);
    turn->knows_host &= taken;
    if (turn->run->id) {
        session->conversation = turn->run->conversation;
        session->options.fresh = false;
        stay_attached(session);
    }
    keep_connection(session);
    return taken;
}

void session_interrupt(struct session *session) {
    session->interrupts++;
}

void session_forget_interrupts(struct session *session) {
    session->interrupts = 0;
}

bool session_send_input(struct session *session, const json_t *body, json_t **reply,
                        struct error *err) {
    LOCK_SCOPE(&session->side_mutex);
    pthread_mutex_lock(&session->mutex);
    AUTO_FREE char *id = text_copy(session->run_id);
    pthread_mutex_unlock(&session->mutex);
    AUTO_JSON json_t *unwanted = NULL;
    return *id ? steer_send(&session->side, id, body, reply ? reply : &unwanted, err)
               : error_set(err, ERROR_CONFLICT, "no turn is going on");
}
