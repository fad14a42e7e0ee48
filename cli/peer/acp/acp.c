/* cli/peer/acp/acp.c: acp, which is an agent of the Agent Client Protocol, version 1.
 * One thread reads the editor's messages and hands each to its session. It never waits for a host,
 * so a cancel always gets through. The main thread only waits for the end. */
#include "base/file_system.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/peer/acp/acp_session.h"
#include "cli/peer/acp/editor.h"
#include "cli/peer/acp/kept_sessions.h"
#include "cli/peer/commands.h"
#include "cli/peer/run_options.h"
#include "cli/terminal/output.h"

enum { VERSION = 1, SESSIONS_MOST = 100, WATCH_MS = 200, NAP_MS = 5, FAREWELL_MS = 15000 };

struct acp {
    const struct invocation *call;
    /* Guards the rest. */
    pthread_mutex_t mutex;
    pthread_cond_t ended;
    bool has_ended;
    bool has_forms;
    struct acp_session *sessions[SESSIONS_MOST];
    size_t count;
};

static void reap_sessions(struct acp *acp) {
    for (size_t i = acp->count; i-- > 0;)
        if (acp_session_reap(acp->sessions[i]))
            acp->sessions[i] = acp->sessions[--acp->count];
}

static bool find_session(const struct acp *acp, const json_t *params, struct acp_session **out,
                         struct error *err) {
    const char *id = json_get_text(params, "sessionId");
    if (!id)
        return error_set(err, ERROR_USAGE, "\"sessionId\" must be a string");
    for (size_t i = 0; i < acp->count; i++)
        if (acp_session_is(*out = acp->sessions[i], id))
            return true;
    return error_set(err, ERROR_NOT_FOUND, "session \"%.100s\" is not open; load it, or start one",
                     id);
}

static bool check_cwd(const json_t *params, struct error *err) {
    return path_is_absolute(json_get_text(params, "cwd")) ||
           error_set(err, ERROR_USAGE, "\"cwd\" must be the absolute path of a project's folder");
}

static bool initialize(struct acp *acp, const json_t *request, const json_t *params,
                       struct error *err) {
    const json_t *offered = json_object_get(params, "clientCapabilities");
    if (!json_is_integer(json_object_get(params, "protocolVersion")))
        return error_set(err, ERROR_USAGE, "\"protocolVersion\" must be a whole number");
    acp->has_forms =
        json_is_object(json_object_get(json_object_get(offered, "elicitation"), "form"));
    json_t *abilities = json_pack("{sb s{sb sb} s{s{} s{} s{}}}", "loadSession", true,
                                  "promptCapabilities", "image", true, "embeddedContext", true,
                                  "sessionCapabilities", "list", "resume", "close");
    editor_respond(request, json_pack("{si so s[] s{ss ss}}", "protocolVersion", VERSION,
                                      "agentCapabilities", abilities, "authMethods", "agentInfo",
                                      "name", "guestroom", "version", GUESTROOM_VERSION));
    return true;
}

static bool start_session(struct acp *acp, const char *id, const json_t *request,
                          struct error *err) {
    if (!check_cwd(json_object_get(request, "params"), err))
        return false;
    if (acp->count == SESSIONS_MOST)
        return error_set(err, ERROR_BUSY, "%d sessions are open; close one", SESSIONS_MOST);
    if (!acp_session_start(acp->call, id, acp->has_forms, request, &acp->sessions[acp->count], err))
        return false;
    acp->count++;
    return true;
}

static bool new_session(struct acp *acp, const json_t *request, const json_t *params,
                        struct error *err) {
    (void)params;
    AUTO_FREE char *id = kept_sessions_new_id();
    return start_session(acp, id, request, err);
}

static bool load_session(struct acp *acp, const json_t *request, const json_t *params,
                         struct error *err) {
    struct acp_session *session = NULL;
    if (find_session(acp, params, &session, err))
        return acp_session_post(session, request, err);
    return err->code == ERROR_NOT_FOUND &&
           start_session(acp, json_get_text(params, "sessionId"), request, err);
}

static bool list_sessions(struct acp *acp, const json_t *request, const json_t *params,
                          struct error *err) {
    const char *cwd = json_get_text(params, "cwd");
    json_t *sessions = NULL;
    if ((cwd && !check_cwd(params, err)) ||
        !kept_sessions_list(invocation_state(acp->call), cwd, invocation_operand(acp->call, 0),
                            &sessions, err))
        return false;
    editor_respond(request, json_pack("{so}", "sessions", sessions));
    return true;
}

static bool prompt(struct acp *acp, const json_t *request, const json_t *params,
                   struct error *err) {
    struct acp_session *session = NULL;
    if (!json_is_array(json_object_get(params, "prompt")))
        return error_set(err, ERROR_USAGE, "\"prompt\" must be a list of content blocks");
    return find_session(acp, params, &session, err) && acp_session_post(session, request, err);
}

static bool cancel(struct acp *acp, const json_t *request, const json_t *params,
                   struct error *err) {
    struct acp_session *session = NULL;
    if (!find_session(acp, params, &session, err))
        return false;
    acp_session_cancel(session);
    editor_respond(request, json_object());
    return true;
}

static bool close_session(struct acp *acp, const json_t *request, const json_t *params,
                          struct error *err) {
    struct acp_session *session = NULL;
    if (!find_session(acp, params, &session, err))
        return false;
    acp_session_close(session, request);
    return true;
}

static const struct method {
    const char *name;
    /* It has answered, or a session will, unless this fails. */
    bool (*take)(struct acp *acp, const json_t *request, const json_t *params, struct error *err);
} methods[] = {
    {"initialize", initialize},      {"session/new", new_session},
    {"session/load", load_session},  {"session/resume", load_session},
    {"session/list", list_sessions}, {"session/prompt", prompt},
    {"session/cancel", cancel},      {"session/close", close_session},
};

static bool dispatch(struct acp *acp, const json_t *message, struct error *err) {
    const char *name = json_get_text(message, "method");
    bool is_request = json_object_get(message, "id") != NULL;
    reap_sessions(acp);
    for (const struct method *each = methods; each < methods + COUNT_OF(methods); each++)
        if (text_equal(each->name, name) && (is_request || each->take == cancel))
            return each->take(acp, message, json_object_get(message, "params"), err);
    return error_set(err, ERROR_METHOD_NOT_ALLOWED, "guestroom has no method \"%.100s\"", name);
}

static void take_message(void *context, const json_t *message) {
    struct acp *acp = context;
    struct error err;
    LOCK_SCOPE(&acp->mutex);
    if (!acp->has_ended && !dispatch(acp, message, &err))
        editor_fail(message, &err);
}

static void *read_messages(void *context) {
    struct acp *acp = context;
    editor_read(take_message, acp);
    LOCK_SCOPE(&acp->mutex);
    acp->has_ended = true;
    pthread_cond_signal(&acp->ended);
    return NULL;
}

static bool run(struct invocation *call, struct error *err) {
    /* After a signal, the reader is still there while the process exits. */
    static struct acp acp = {.mutex = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};
    acp.call = call;
    if (os_is_terminal(stdin))
        output_print(stderr, STYLE_DIM,
                     "This command is for an editor to start; `guestroom acp --help` shows how. "
                     "Ctrl-C ends it.\n");
    os_catch_interrupts();
    if (!thread_start(read_messages, &acp, NULL, err))
        return false;
    LOCK_SCOPE(&acp.mutex);
    while (!acp.has_ended && os_interrupt_count() == 0)
        thread_wait_ms(&acp.ended, &acp.mutex, WATCH_MS);
    acp.has_ended = true;
    for (size_t i = 0; i < acp.count; i++)
        acp_session_close(acp.sessions[i], NULL);
    for (int64_t last_ms = os_steady_ms() + FAREWELL_MS; acp.count > 0; reap_sessions(&acp)) {
        /* What a session has stored survives this as it would a crash. */
        if (os_steady_ms() > last_ms || os_interrupt_count() > 1)
            _Exit(EXIT_FAILURE);
        os_sleep_ms(NAP_MS);
    }
    return true;
}

const struct command acp_command = {
    .name = "acp",
    .side = SIDE_PEER,
    .operands = "AGENT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Be a host's agent for an editor, such as Zed or JetBrains",
    .details = "An editor starts this command, and speaks the Agent Client Protocol with it. Each "
               "turn's edits are offered as diffs, and are written only if you accept them. For "
               "Zed, add this to settings.json:\n"
               "  \"agent_servers\": {\"guestroom\": {\"type\": \"custom\", \"command\": "
               "\"guestroom\", \"args\": [\"acp\", \"claude\"]}}",
    .flags = (const struct flag[]){MODEL_FLAGS, SENDING_FLAGS, POLICY_FLAGS, HOST_FLAG, {0}},
    .choices = AGENT_CHOICES,
    .run = run,
};
