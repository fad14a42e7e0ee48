#include "cli/peer/acp/progress.h"

#include "agents/dialects/tool_kind.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/peer/isolation.h"
#include "cli/peer/report.h"
#include "transfer/tree/entry_path.h"

/* How long a turn waits for a host that is out of reach, before its run and after a cancel. */
enum { PATIENCE_MS = 5000, SETUP_TAIL = 8 * KB };

void progress_show_isolation(struct progress *progress, const struct isolation_info *isolation) {
    const struct client_run *turn = &progress->session->turn;
    AUTO_FREE char *phrase = isolation_phrase(isolation);
    if (text_equal(phrase, progress->isolation))
        return;
    text_replace(&progress->isolation, phrase);
    AUTO_FREE char *warning = isolation_soft_warning(turn->remote.host.name);
    bool is_soft = !isolation_is_kernel(isolation);
    view_remark(progress->view, "**%s on %s**: %s%s%s", progress->session->options.agent,
                turn->remote.host.name, phrase, is_soft ? "\n\n**Warning:** " : "",
                is_soft ? warning : "");
}

/* An agent's own ids may come again in a later turn. */
static char *call_id(const struct progress *progress, const char *kind, const char *name) {
    return text_format("%s-%s-%s", progress->session->turn.run->id, kind, name ? name : "");
}

/* Some agents give their calls no ids. */
static char *tool_call_id(const struct progress *progress, const json_t *tool) {
    const char *id = json_get_text(tool, "id");
    return call_id(progress, "tool", text_is_empty(id) ? json_get_text(tool, "detail") : id);
}

static void open_call(struct progress *progress, const char *id, const char *title,
                      const char *kind, const char *path) {
    struct error outside;
    bool is_here = path && entry_path_check(path, os_name(), &outside);
    if (json_object_get(progress->calls, id))
        return;
    json_object_set_new(progress->calls, id, json_true());
    view_update(
        progress->view, "tool_call",
        json_pack("{ss so ss ss so*}", "toolCallId", id, "title", json_text(title), "kind", kind,
                  "status", "in_progress", "locations",
                  is_here ? json_pack("[{so}]", "path", view_path(progress->view, path)) : NULL));
}

/* Takes `content`, which may be NULL. */
static void end_call(struct progress *progress, const char *id, bool is_done, json_t *content) {
    if (!json_get_flag(progress->calls, id)) {
        json_decref(content);
        return;
    }
    json_object_set_new(progress->calls, id, json_false());
    view_end_call(progress->view, id, is_done, content);
}

static void show_tool(struct progress *progress, const json_t *tool) {
    const char *name = json_get_text(tool, "name");
    const char *detail = json_get_text(tool, "detail");
    const char *state = json_get_text(tool, "state");
    /* An older host names no kinds. */
    const char *kind = tool_kind(name, json_get_text(tool, "kind"));
    bool is_command = text_equal(kind, "execute") && !text_is_empty(detail);
    AUTO_FREE char *title =
        text_trim(text_format("%s %s", is_command || !name ? "" : name, detail ? detail : ""));
    AUTO_FREE char *id = tool_call_id(progress, tool);
    bool is_denied = text_equal(state, "denied");
    open_call(progress, id, title, kind, json_get_text(tool, "path"));
    /* It may have ended before: a call that failed can turn out to have been denied. */
    json_object_set_new(progress->calls, id, json_true());
    if (!text_equal(state, "started"))
        end_call(progress, id, text_equal(state, "done"),
                 is_denied ? view_content("The call was denied.") : NULL);
}

static void show_output(struct progress *progress, const json_t *output) {
    AUTO_FREE char *id = tool_call_id(progress, output);
    if (json_object_get(progress->calls, id))
        view_update(progress->view, "tool_call_update",
                    json_pack("{ss s[o]}", "toolCallId", id, "content",
                              view_output(json_get_text(output, "text"))));
}

static void open_command(struct progress *progress, const char *what, const json_t *event) {
    AUTO_FREE char *id = call_id(progress, what, NULL);
    AUTO_FREE char *command = one_line(json_get_text(event, "command"));
    AUTO_FREE char *title = text_format("%s: %s", what, command);
    open_call(progress, id, title, "execute", NULL);
}

static void show_setup(struct progress *progress, const json_t *event) {
    const char *text = json_get_text(event, "text");
    if (text)
        excerpt_add(&progress->setup_output, text, strlen(text));
    else
        open_command(progress, "Setup", event);
}

static void end_setup(struct progress *progress, bool is_done) {
    AUTO_FREE char *id = call_id(progress, "Setup", NULL);
    AUTO_FREE char *output = excerpt_take(&progress->setup_output);
    end_call(progress, id, is_done, *output ? view_output(output) : NULL);
}

static void show_plan(struct view *view, const json_t *plan) {
    const json_t *given = json_object_get(plan, "entries");
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *status = json_get_text(json_array_get(given, i), "status");
        bool is_known = text_equal(status, "in_progress") || text_equal(status, "completed");
        json_array_append_new(entries,
                              json_pack("{ss ss ss}", "content",
                                        json_get_text(json_array_get(given, i), "text"), "priority",
                                        "medium", "status", is_known ? status : "pending"));
    }
    view_update(view, "plan", json_pack("{so}", "entries", entries));
}

static void show_start(struct progress *progress, const json_t *event) {
    const struct isolation_info isolation =
        isolation_info_read(json_object_get(event, "isolation"));
    end_setup(progress, true);
    progress_show_isolation(progress, &isolation);
}

static void show_blocked(struct view *view, const json_t *event) {
    AUTO_PATHS struct path_list list = {0};
    const char *target = json_get_text(event, "target");
    path_list_add(&list, target ? target : "", json_get_text(event, "reason"));
    view_list(view, "The host blocked:", &list);
}

static void take_event(void *context, const char *type, const json_t *data) {
    struct progress *progress = context;
    struct view *view = progress->view;
    const char *text = json_get_text(data, "text");
    progress->has_begun = true;
    progress->has_text |= text_equal(type, "text");
    if (text_equal(type, "text"))
        view_chunk(view, "agent_message_chunk", text);
    else if (text_equal(type, "thought"))
        view_chunk(view, "agent_thought_chunk", text);
    else if (text_equal(type, "input"))
        view_chunk(view, "user_message_chunk", text);
    else if (text_equal(type, "tool"))
        show_tool(progress, data);
    else if (text_equal(type, "output"))
        show_output(progress, data);
    else if (text_equal(type, "plan"))
        show_plan(view, data);
    else if (text_equal(type, "question"))
        question_open(&progress->question, view, data);
    else if (text_equal(type, "answer"))
        question_close(&progress->question, view, text);
    else if (text_equal(type, "queued"))
        view_remark(view, "Waiting for a turn on the host.");
    else if (text_equal(type, "setup"))
        show_setup(progress, data);
    else if (text_equal(type, "started"))
        show_start(progress, data);
    else if (text_equal(type, "check"))
        open_command(progress, "Check", data);
    else if (text_equal(type, "notice") && text)
        view_remark(view, "%s", text);
    else if (text_equal(type, "blocked"))
        show_blocked(view, data);
}

static void send_answer(struct progress *progress) {
    struct error err;
    if (!progress->answer)
        progress->answer = question_take_answer(&progress->question);
    if (!progress->answer || progress->view->is_cancelled)
        return;
    bool sent = session_send_input(progress->session, progress->answer, NULL, &err);
    if (!sent && err.code == ERROR_UNREACHABLE)
        return;
    json_decref(STEAL(progress->answer));
    /* With a conflict, the question has been closed meanwhile. */
    if (sent || err.code == ERROR_CONFLICT || err.code == ERROR_CANCELLED)
        return;
    AUTO_JSON json_t *asked = json_incref(progress->question.asked);
    view_remark(progress->view, "The answer was not taken: %s", err.message);
    if (asked)
        question_open(&progress->question, progress->view, asked);
}

static void tick(void *context, enum activity activity, uint64_t done, uint64_t total) {
    (void)done;
    (void)total;
    struct progress *progress = context;
    int64_t now = os_steady_ms();
    if (!progress->calls)
        return;
    int64_t lost_ms = progress->session->turn.remote.lost_ms;
    if (activity == ACTIVITY_RECONNECTING && progress->lost_ms != lost_ms) {
        progress->lost_ms = lost_ms;
        view_remark(progress->view, "Lost the connection to the host; trying again.");
    }
    if (progress->view->is_cancelled && progress->cancelled_ms == 0)
        progress->cancelled_ms = now;
    if (activity == ACTIVITY_WORKING)
        send_answer(progress);
    int64_t since = progress->cancelled_ms ? progress->cancelled_ms
                    : progress->has_begun  ? now
                                           : progress->lost_ms;
    if (activity == ACTIVITY_RECONNECTING && now - since > PATIENCE_MS) {
        progress->gave_up = true;
        session_interrupt(progress->session);
    }
}

struct watcher progress_watcher(struct progress *progress) {
    return (struct watcher){.tick = tick, .event = take_event, .context = progress};
}

void progress_begin(struct progress *progress) {
    *progress =
        (struct progress){progress->view, progress->session, progress->isolation,
                          .calls = json_object(), .setup_output = {.tail_size = SETUP_TAIL}};
}

void progress_end(struct progress *progress, const struct result_info *result) {
    question_close(&progress->question, progress->view, NULL);
    if (progress->has_begun)
        end_setup(progress, false);
    if (result && result->check) {
        AUTO_FREE char *id = call_id(progress, "Check", NULL);
        const char *output = json_get_text(result->check, "output");
        end_call(progress, id, result->check_passed,
                 text_is_empty(output) ? NULL : view_output(output));
    }
    const char *id = NULL;
    json_t *is_open = NULL;
    json_object_foreach (progress->calls, id, is_open)
        end_call(progress, id, false, NULL);
    if (result && !progress->has_text)
        view_chunk(progress->view, "agent_message_chunk", result->answer);
    json_decref(STEAL(progress->calls));
    json_decref(STEAL(progress->answer));
}
