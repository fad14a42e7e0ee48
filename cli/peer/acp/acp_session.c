#include "cli/peer/acp/acp_session.h"

#include "base/file_system.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/peer/acp/editor.h"
#include "cli/peer/acp/kept_sessions.h"
#include "cli/peer/acp/offer.h"
#include "cli/peer/acp/progress.h"
#include "cli/peer/acp/prompt.h"
#include "cli/peer/announce.h"
#include "cli/peer/finish.h"
#include "cli/peer/isolation.h"
#include "cli/peer/report.h"
#include "cli/peer/run_options.h"
#include "client/project_sweep.h"

/* Zed drops an update that follows the reply to session/new too closely. */
enum { REQUESTS_MOST = 20, SETTLE_MS = 100 };

struct acp_session {
    const struct invocation *call;
    pthread_t thread;
    atomic_bool has_ended;

    /* Guards this group, and the setting of `session`. */
    pthread_mutex_t mutex;
    pthread_cond_t posted;
    /* Copies of those that are not answered. The first is being worked on. */
    json_t *requests;
    /* How many of them, from the first, came before a cancel. */
    size_t cancelled;
    bool is_closing;
    json_t *close_request;
    /* NULL until it is open. */
    struct session *session;

    struct run_options run;
    struct view view;
    struct progress progress;
    struct offer offer;
    /* Until the first prompt, notices wait here: not every editor shows what comes before. */
    bool has_greeted;
    struct string_list notices;
};

static _Thread_local struct acp_session *current;

static void take_notice(const char *text) {
    if (!current)
        report_notice(text);
    else if (current->has_greeted)
        view_remark(&current->view, "%s", text);
    else
        string_list_add(&current->notices, text);
}

static bool open_session(struct acp_session *acp, const json_t *params, struct error *err) {
    struct run_options *run = &acp->run;
    AUTO_SESSION struct session *session = NULL;
    if (!project_open_in(acp->view.cwd, invocation_state(acp->call), PROJECT_HERE, take_notice,
                         &run->project, err) ||
        !run_options_read(acp->call, run, err) ||
        !kept_sessions_find(run->project, acp->view.session_id, &run->options.conversation, err))
        return false;
    run->options.questions = true;
    if (!session_open(run->project, &run->options, progress_watcher(&acp->progress), &session,
                      err) ||
        !announce_check_isolation(acp->call, session->turn.agent, session->turn.remote.host.name,
                                  err))
        return false;
    if (json_array_size(json_object_get(params, "mcpServers")) > 0)
        take_notice("The editor's MCP servers are not passed to the host.");
    LOCK_SCOPE(&acp->mutex);
    acp->progress.session = acp->offer.session = acp->session = STEAL(session);
    return true;
}

static void show_isolation(struct acp_session *acp) {
    progress_show_isolation(&acp->progress, &acp->session->turn.agent->isolation);
    /* The first prompt says it again, next to the turn that it is about. */
    free(STEAL(acp->progress.isolation));
}

static bool answer_opening(struct acp_session *acp, const json_t *request, struct error *err) {
    const char *method = json_get_text(request, "method");
    bool is_new = text_equal(method, "session/new");
    bool is_first = !acp->session;
    if (is_first && !open_session(acp, json_object_get(request, "params"), err))
        return false;
    if (text_equal(method, "session/load")) {
        if (is_first)
            show_isolation(acp);
        if (!kept_sessions_replay(&acp->view, acp->run.project, acp->session->conversation, err))
            return false;
    }
    editor_respond(request, json_pack("{ss*}", "sessionId", is_new ? acp->view.session_id : NULL));

    pthread_mutex_lock(&acp->mutex);
    if (is_new && json_array_size(acp->requests) == 1 && !acp->is_closing)
        thread_wait_ms(&acp->posted, &acp->mutex, SETTLE_MS);
    bool has_prompt = json_array_size(acp->requests) > 1;
    pthread_mutex_unlock(&acp->mutex);
    /* The user should know this before anything is sent. */
    if (is_new && !has_prompt && !isolation_is_kernel(&acp->session->turn.agent->isolation))
        show_isolation(acp);
    view_update(&acp->view, "available_commands_update",
                json_pack("{so}", "availableCommands", offer_list_commands()));
    return true;
}

static void show_held_back(struct acp_session *acp) {
    AUTO_PATHS struct path_list held =
        announce_newly_held_back(acp->run.project, &acp->session->turn.survey);
    view_list(&acp->view, HELD_BACK_TITLE, &held);
}

static void greet(struct acp_session *acp) {
    const struct client_run *turn = &acp->session->turn;
    acp->has_greeted = true;
    progress_show_isolation(&acp->progress, &turn->agent->isolation);
    for (size_t i = 0; i < acp->notices.count; i++)
        take_notice(acp->notices.items[i]);
    for (size_t i = 0; i < turn->survey.unmatched_includes.count; i++)
        view_remark(&acp->view, "`--include %s` matches nothing.",
                    turn->survey.unmatched_includes.items[i]);
    if (turn->host_info.budget_warning)
        take_notice(turn->host_info.budget_warning);
    show_held_back(acp);
}

static void show_outcome(struct view *view, const struct result_info *result) {
    AUTO_FREE char *usage = report_usage(result);
    if (!result_info_passed(result) || result->input_tokens + result->output_tokens > 0)
        view_remark(view, "Outcome: %s %s.", finish_outcome(result), usage);
}

static bool take_turn(struct acp_session *acp, const json_t *blocks, struct error *err) {
    struct session *session = acp->session;
    const struct result_info *result = &session->turn.result;
    AUTO_PROMPT struct prompt prompt = {0};
    if (!prompt_read(session, blocks, &prompt, err))
        return false;
    prompt.inputs.effort = invocation_value(acp->call, "effort");
    view_list(&acp->view,
              "**Not sent** (`--include PATH` sends a file of the project):", &prompt.withheld);
    view_list(&acp->view, "Sent beside the project:", &prompt.added);

    bool is_first = !session->project->history.latest;
    progress_begin(&acp->progress);
    bool taken = session_take_turn(session, buffer_text(&prompt.text), &prompt.inputs, err);
    progress_end(&acp->progress, taken ? result : NULL);
    if (!taken && acp->progress.gave_up)
        return error_set(
            err, ERROR_UNREACHABLE,
            "%s is out of reach; if it took the turn, `guestroom follow` returns to it",
            session->turn.remote.host.name);
    if (!taken)
        return false;
    show_held_back(acp);
    show_outcome(&acp->view, result);
    project_sweep_if_due(session->project->state, is_first);
    if (!offer_after_turn(&acp->offer, err))
        return false;
    /* Such as by `guestroom cancel`. */
    if (result->status == RESULT_CANCELLED && !result->stopped_because)
        acp->view.is_cancelled = true;
    return result->status == RESULT_SUCCEEDED ||
           error_set(
               err, result->error_code == ERROR_NONE ? ERROR_AGENT_FAILED : result->error_code,
               "%s", text_is_empty(result->error) ? "the run did not succeed" : result->error);
}

static bool answer_prompt(struct acp_session *acp, const json_t *request, struct error *err) {
    const json_t *blocks = json_object_get(json_object_get(request, "params"), "prompt");
    const char *start = json_get_text(json_array_get(blocks, 0), "text");
    if (!acp->has_greeted)
        greet(acp);
    bool done = acp->view.is_cancelled ||
                (offer_is_command(start) ? offer_run_command(&acp->offer, start, err)
                                         : take_turn(acp, blocks, err));
    bool is_cancelled = acp->view.is_cancelled;
    if (!done && !is_cancelled)
        return false;
    if (!done && err->code != ERROR_CANCELLED)
        view_remark(&acp->view, "%s", err->message);
    editor_respond(request,
                   json_pack("{ss}", "stopReason", is_cancelled ? "cancelled" : "end_turn"));
    return true;
}

/* NULL once the session is closed. The request stays in the list. */
static const json_t *await_request(struct acp_session *acp) {
    LOCK_SCOPE(&acp->mutex);
    while (json_array_size(acp->requests) == 0 && !acp->is_closing)
        pthread_cond_wait(&acp->posted, &acp->mutex);
    acp->view.is_cancelled = acp->cancelled > 0;
    if (acp->session)
        session_forget_interrupts(acp->session);
    return json_array_get(acp->requests, 0);
}

static void answer(struct acp_session *acp, const json_t *request) {
    struct error err;
    bool done = !text_equal(json_get_text(request, "method"), "session/prompt")
                    ? answer_opening(acp, request, &err)
                : acp->session
                    ? answer_prompt(acp, request, &err)
                    : error_set(&err, ERROR_NOT_FOUND, "the session could not be opened");
    pthread_mutex_lock(&acp->mutex);
    AUTO_JSON json_t *answered = json_incref(json_array_get(acp->requests, 0));
    json_array_remove(acp->requests, 0);
    acp->cancelled -= acp->cancelled > 0;
    acp->is_closing |= !acp->session;
    pthread_mutex_unlock(&acp->mutex);
    if (!done)
        editor_fail(answered, &err);
    if (!acp->session) {
        run_options_free(&acp->run);
        acp->run = (struct run_options){0};
    }
}

static void *serve(void *context) {
    struct acp_session *acp = current = context;
    for (const json_t *request; (request = await_request(acp));)
        answer(acp, request);
    pthread_mutex_lock(&acp->mutex);
    struct session *session = STEAL(acp->session);
    AUTO_JSON json_t *close_request = STEAL(acp->close_request);
    pthread_mutex_unlock(&acp->mutex);
    session_release(&session);
    run_options_free(&acp->run);
    editor_respond(close_request, json_object());
    acp->has_ended = true;
    return NULL;
}

static void release(struct acp_session *acp) {
    pthread_mutex_destroy(&acp->mutex);
    pthread_cond_destroy(&acp->posted);
    json_decref(acp->requests);
    json_decref(acp->close_request);
    free(acp->view.session_id);
    free(acp->view.cwd);
    free(acp->progress.isolation);
    string_list_free(&acp->notices);
    free(acp);
}

bool acp_session_start(const struct invocation *call, const char *id, bool has_forms,
                       const json_t *request, struct acp_session **out, struct error *err) {
    struct acp_session *acp = memory_alloc(sizeof *acp);
    acp->call = call;
    acp->requests = json_pack("[o]", json_deep_copy(request));
    acp->view.session_id = text_copy(id);
    acp->view.cwd = path_with_slashes(json_get_text(json_object_get(request, "params"), "cwd"));
    acp->view.has_forms = has_forms;
    acp->progress.view = acp->offer.view = &acp->view;
    pthread_mutex_init(&acp->mutex, NULL);
    pthread_cond_init(&acp->posted, NULL);
    if (!thread_start(serve, acp, &acp->thread, err)) {
        release(acp);
        return false;
    }
    *out = acp;
    return true;
}

bool acp_session_is(struct acp_session *acp, const char *id) {
    LOCK_SCOPE(&acp->mutex);
    return !acp->is_closing && text_equal(acp->view.session_id, id);
}

bool acp_session_post(struct acp_session *acp, const json_t *request, struct error *err) {
    LOCK_SCOPE(&acp->mutex);
    if (acp->is_closing)
        return error_set(err, ERROR_NOT_FOUND, "the session could not be opened");
    if (json_array_size(acp->requests) == REQUESTS_MOST)
        return error_set(err, ERROR_BUSY, "too many prompts are waiting; wait for them, or cancel");
    json_array_append_new(acp->requests, json_deep_copy(request));
    pthread_cond_signal(&acp->posted);
    return true;
}

void acp_session_cancel(struct acp_session *acp) {
    LOCK_SCOPE(&acp->mutex);
    acp->cancelled = json_array_size(acp->requests);
    /* A second interrupt would leave the turn's edits on the host. */
    if (acp->cancelled > 0 && !atomic_exchange(&acp->view.is_cancelled, true) && acp->session)
        session_interrupt(acp->session);
}

void acp_session_close(struct acp_session *acp, const json_t *request) {
    acp_session_cancel(acp);
    LOCK_SCOPE(&acp->mutex);
    if (request)
        acp->close_request = json_deep_copy(request);
    acp->is_closing = true;
    pthread_cond_signal(&acp->posted);
}

bool acp_session_reap(struct acp_session *acp) {
    if (!acp->has_ended)
        return false;
    pthread_join(acp->thread, NULL);
    release(acp);
    return true;
}
