#include "cli/peer/chat/background.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/peer/report.h"

/* Past MAIL_MOST events, the stream waits for the terminal. */
enum { PROGRESS_MS = 100, MAIL_MOST = 1000 };

/* A project's `notify` has no context. */
static _Thread_local struct background *own;

static void post(struct background *background, const char *type, json_t *data) {
    LOCK_SCOPE(&background->mutex);
    while (json_array_size(background->mail) >= MAIL_MOST)
        pthread_cond_wait(&background->emptied, &background->mutex);
    json_array_append_new(background->mail, json_pack("[oo]", json_text(type), data));
    background->has_progress = false;
    background->input->wake(background->input);
}

static void post_event(void *context, const char *type, const json_t *data) {
    if (own)
        post(context, type, json_deep_copy(data));
}

static void post_notice(const char *text) {
    if (own)
        post(own, NULL, json_text(text));
    else
        report_notice(text);
}

static void post_progress(void *context, enum activity activity, uint64_t done, uint64_t total) {
    struct background *background = context;
    int64_t now = os_steady_ms();
    LOCK_SCOPE(&background->mutex);
    if (!own ||
        (activity == background->progress.activity && now - background->progress_ms < PROGRESS_MS))
        return;
    background->progress = (struct progress){activity, done, total};
    background->progress_ms = now;
    background->has_progress = true;
    background->input->wake(background->input);
}

struct watcher background_init(struct background *background) {
    background->mail = json_array();
    pthread_mutex_init(&background->mutex, NULL);
    pthread_cond_init(&background->emptied, NULL);
    return (struct watcher){.tick = post_progress, .event = post_event, .context = background};
}

void background_free(struct background *background) {
    free(background->prompt);
    json_decref(background->sent);
    json_decref(background->mail);
    pthread_cond_destroy(&background->emptied);
    pthread_mutex_destroy(&background->mutex);
}

static void *end_task(struct background *background, struct task *task, bool succeeded) {
    task->succeeded = succeeded;
    task->is_done = true;
    background->input->wake(background->input);
    return NULL;
}

static void start_task(struct background *background, struct task *task, void *(*run)(void *)) {
    task->is_running = true;
    task->has_thread = thread_start(run, background, &task->thread, &task->failure);
    if (!task->has_thread)
        end_task(background, task, false);
}

bool task_collect(struct task *task) {
    if (!atomic_exchange(&task->is_done, false))
        return false;
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->is_running = false;
    return true;
}

static void *take(void *context) {
    struct background *background = own = context;
    return end_task(background, &background->taking,
                    session_take_turn(background->session, background->prompt, &background->inputs,
                                      &background->taking.failure));
}

void background_start_turn(struct background *background, const char *prompt,
                           const struct run_inputs *inputs) {
    text_replace(&background->prompt, prompt);
    background->inputs = *inputs;
    background->has_progress = false;
    background->session->project->notify = post_notice;
    session_forget_interrupts(background->session);
    start_task(background, &background->taking, take);
}

static void *send_input(void *context) {
    struct background *background = context;
    struct task *task = &background->sending;
    os_bind_interrupts(&background->send_interrupts);
    return end_task(
        background, task,
        session_send_input(background->session, background->sent, NULL, &task->failure));
}

void background_send(struct background *background, json_t *body) {
    json_decref(background->sent);
    background->sent = body;
    start_task(background, &background->sending, send_input);
}

void background_interrupt(struct background *background) {
    session_interrupt(background->session);
    if (background->sending.is_running)
        background->send_interrupts++;
}

json_t *background_take_mail(struct background *background) {
    LOCK_SCOPE(&background->mutex);
    json_t *mail = background->mail;
    background->mail = json_array();
    pthread_cond_signal(&background->emptied);
    return mail;
}

bool background_take_progress(struct background *background, struct progress *out) {
    LOCK_SCOPE(&background->mutex);
    bool has_progress = background->has_progress;
    background->has_progress = false;
    *out = background->progress;
    return has_progress;
}
