#include "agents/dialects/transcript.h"

#include "agents/agent.h"
#include "agents/dialects/plan.h"
#include "agents/dialects/tool_kind.h"
#include "agents/dialects/tool_output.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

enum { ANSWER_HALF = 2 * MB, LABEL_SIZE = 200, FAILURE_SIZE = 700, NOTICE_SIZE = 2000 };
enum { MOST_THOUGHT_BYTES = 1 * MB };
enum { TOOLS_REMEMBERED = 4096, MOST_OUTPUT_BYTES = 4 * MB, PATH_SIZE = 1000, ENTRY_SIZE = 500 };

struct transcript transcript_start(const struct string_list *secrets, const char *project,
                                   event_listener *emit, void *context) {
    return (struct transcript){
        .emit = emit,
        .context = context,
        .project = project,
        .redactor = {.secrets = secrets},
        .thought_redactor = {.secrets = secrets},
        .message = {.head_size = ANSWER_HALF, .tail_size = ANSWER_HALF},
        .tools = json_object(),
        .plan = json_array(),
        .plan_shown = json_array(),
    };
}

void transcript_restart(struct transcript *transcript, event_listener *emit, void *context) {
    struct transcript next =
        transcript_start(transcript->redactor.secrets, transcript->project, emit, context);
    json_array_extend(next.plan, transcript->plan);
    next.dialogue = transcript->dialogue;
    next.background_tasks = next.inherited_tasks = transcript->background_tasks;
    next.session = STEAL(transcript->session);
    next.model = STEAL(transcript->model);
    transcript_free(transcript);
    *transcript = next;
}

void transcript_free(struct transcript *transcript) {
    buffer_free(&transcript->redactor.held);
    buffer_free(&transcript->thought_redactor.held);
    buffer_free(&transcript->message.kept);
    json_decref(transcript->tools);
    json_decref(transcript->plan);
    json_decref(transcript->plan_shown);
    free(transcript->streaming);
    free(transcript->failure);
    free(transcript->session);
    free(transcript->model);
}

static void emit(const struct transcript *transcript, const char *type, json_t *data) {
    if (transcript->emit)
        transcript->emit(transcript->context, type, data);
}

static void emit_text(struct transcript *transcript, const char *bytes, size_t size) {
    AUTO_JSON json_t *data = json_pack("{so}", "text", json_text_sized(bytes, size));
    emit(transcript, "text", data);
    transcript->in_line = bytes[size - 1] != '\n';
}

static void add_to_message(struct transcript *transcript, const struct buffer *safe) {
    if (safe->size == 0)
        return;
    excerpt_add(&transcript->message, safe->data, safe->size);
    emit_text(transcript, safe->data, safe->size);
}

static void emit_thought(struct transcript *transcript, const struct buffer *safe) {
    if (safe->size == 0)
        return;
    AUTO_JSON json_t *data = json_pack("{so}", "text", json_text_sized(safe->data, safe->size));
    emit(transcript, "thought", data);
    transcript->thought_bytes += safe->size;
}

void transcript_thought(struct transcript *transcript, const char *piece) {
    AUTO_BUFFER struct buffer safe = {0};
    if (transcript->verbose && piece && transcript->thought_bytes < MOST_THOUGHT_BYTES)
        redactor_feed(&transcript->thought_redactor, piece, strlen(piece), &safe);
    emit_thought(transcript, &safe);
}

/* What is held at the limit may be most of a secret, whose rest was never looked at. */
static void end_thought(struct transcript *transcript) {
    AUTO_BUFFER struct buffer safe = {0};
    redactor_finish(&transcript->thought_redactor, &safe);
    if (transcript->thought_bytes < MOST_THOUGHT_BYTES)
        emit_thought(transcript, &safe);
}

static void forget_message(struct transcript *transcript) {
    buffer_free(&transcript->message.kept);
    transcript->message.left_out = 0;
}

void transcript_bytes(struct transcript *transcript, const char *bytes, size_t size) {
    if (size == 0)
        return;
    end_thought(transcript);
    if (!transcript->in_message)
        forget_message(transcript);
    transcript->in_message = transcript->active = true;
    AUTO_BUFFER struct buffer safe = {0};
    redactor_feed(&transcript->redactor, bytes, size, &safe);
    add_to_message(transcript, &safe);
}

void transcript_text(struct transcript *transcript, const char *text) {
    transcript_bytes(transcript, text, text ? strlen(text) : 0);
}

static void release_held_text(struct transcript *transcript) {
    end_thought(transcript);
    AUTO_BUFFER struct buffer safe = {0};
    redactor_finish(&transcript->redactor, &safe);
    add_to_message(transcript, &safe);
}

void transcript_end_message(struct transcript *transcript) {
    release_held_text(transcript);
    if (transcript->in_line)
        emit_text(transcript, "\n", 1);
    transcript->in_message = false;
}

void transcript_message(struct transcript *transcript, const char *text) {
    transcript_text(transcript, text);
    transcript_end_message(transcript);
}

void transcript_stream(struct transcript *transcript, const char *id, const char *piece) {
    if (text_is_empty(piece) || !id)
        return;
    if (!text_equal(transcript->streaming, id)) {
        transcript_end_message(transcript);
        text_replace(&transcript->streaming, id);
    }
    transcript_text(transcript, piece);
}

void transcript_streamed_message(struct transcript *transcript, const char *id, const char *text) {
    transcript_end_message(transcript);
    if (!text_equal(transcript->streaming, id))
        transcript_message(transcript, text);
}

char *transcript_finish(struct transcript *transcript) {
    release_held_text(transcript);
    return excerpt_take(&transcript->message);
}

/* Redacts before it cuts, or half a secret could be left. */
static char *safe_start(const struct transcript *transcript, const char *text, size_t size) {
    AUTO_FREE char *redacted = secrets_redact(transcript->redactor.secrets, text ? text : "");
    return excerpt_of(text_trim(redacted), size, 0);
}

json_t *transcript_safe(const struct transcript *transcript, const char *text, size_t size) {
    AUTO_FREE char *safe = safe_start(transcript, text, size);
    return json_text(safe);
}

static json_t *label(const struct transcript *transcript, const char *text) {
    AUTO_FREE char *line = safe_start(transcript, text, LABEL_SIZE);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return json_text(line);
}

const char *transcript_main_argument(const json_t *input) {
    static const char *const names[] = {
        "command",    "commands",     "CommandLine",      "pattern",  "query",
        "queries",    "url",          "file_path",        "path",     "target_file",
        "TargetFile", "AbsolutePath", "target_directory", "dir_path", "files",
        "changes",    "requests",
    };
    if (json_is_array(input))
        return transcript_main_argument(json_array_get(input, 0));
    for (size_t i = 0; json_is_object(input) && i < COUNT_OF(names); i++) {
        const json_t *value = json_object_get(input, names[i]);
        if (value)
            return transcript_main_argument(value);
    }
    return json_string_value(input);
}

static const char *from_project(const struct transcript *transcript, const char *path) {
    size_t length = strlen(transcript->project);
    bool is_inside = text_starts_with(path, transcript->project) && path[length] == '/';
    return is_inside ? path + length + 1 : path;
}

static json_t *describe_call(const struct transcript *transcript, struct tool_call call) {
    const char *detail = from_project(transcript, transcript_main_argument(call.input));
    const char *path = from_project(transcript, tool_path(call.input));
    bool has_path = !text_is_empty(path) && strlen(path) <= PATH_SIZE;
    return json_pack("{so so so ss so*}", "id", label(transcript, call.id), "name",
                     label(transcript, call.name), "detail", label(transcript, detail), "kind",
                     tool_kind(call.name, call.kind), "path",
                     has_path ? transcript_safe(transcript, path, PATH_SIZE) : NULL);
}

static void keep_field(json_t *event, const json_t *earlier, const char *name) {
    if (json_object_get(earlier, name))
        json_object_set(event, name, json_object_get(earlier, name));
}

static void show_plan(struct transcript *transcript) {
    AUTO_JSON json_t *entries = plan_entries(transcript->plan);
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (entries, index, entry)
        json_object_set_new(entry, "text",
                            transcript_safe(transcript, json_get_text(entry, "text"), ENTRY_SIZE));
    if (json_equal(entries, transcript->plan_shown))
        return;
    transcript_end_message(transcript);
    AUTO_JSON json_t *data = json_pack("{sO}", "entries", entries);
    emit(transcript, "plan", data);
    json_decref(transcript->plan_shown);
    transcript->plan_shown = STEAL(entries);
}

void transcript_plan(struct transcript *transcript, const json_t *entries) {
    plan_update(transcript->plan, entries, false);
    show_plan(transcript);
}

void transcript_input(struct transcript *transcript, const char *text) {
    transcript_end_message(transcript);
    AUTO_FREE char *safe = secrets_redact(transcript->redactor.secrets, text);
    AUTO_JSON json_t *data = json_pack("{so}", "text", json_text(safe));
    emit(transcript, "input", data);
}

static void emit_output(struct transcript *transcript, const json_t *call, const json_t *output) {
    if (transcript->output_bytes >= MOST_OUTPUT_BYTES)
        return;
    AUTO_FREE char *text = tool_output_text(output, transcript->redactor.secrets);
    if (*text == '\0')
        return;
    AUTO_JSON json_t *data = json_copy((json_t *)call);
    json_object_set_new(data, "text", json_text(text));
    emit(transcript, "output", data);
    transcript->output_bytes += strlen(text);
    if (transcript->output_bytes >= MOST_OUTPUT_BYTES)
        transcript_notice(transcript, "The tools have printed %s, and no more of it is shown.",
                          amount_show(MOST_OUTPUT_BYTES, UNIT_BYTES).text);
}

void transcript_tool(struct transcript *transcript, struct tool_call call, enum tool_state state) {
    static const char *const states[] = {"started", "done", "failed", "denied"};
    transcript_end_message(transcript);
    transcript->active = true;

    AUTO_JSON json_t *event = describe_call(transcript, call);
    const char *id = json_get_text(event, "id");
    const json_t *earlier = *id ? json_object_get(transcript->tools, id) : NULL;
    const char *was = json_get_text(earlier, "state");
    if (text_equal(was, states[state]) || text_equal(was, states[TOOL_DENIED]))
        return;
    if (!call.name) {
        keep_field(event, earlier, "name");
        keep_field(event, earlier, "kind");
    }
    if (!call.input)
        keep_field(event, earlier, "detail");
    keep_field(event, earlier, "path");
    json_object_set_new(event, "state", json_string(states[state]));

    if (json_object_size(transcript->tools) == TOOLS_REMEMBERED)
        json_object_clear(transcript->tools);
    json_object_set(transcript->tools, id, event);
    emit(transcript, "tool", event);
    if (transcript->verbose && state != TOOL_STARTED)
        emit_output(transcript, event, call.output);
    if (state == TOOL_DONE)
        plan_follow_result(transcript->plan, call.id, call.output);
    else if (state == TOOL_STARTED &&
             plan_follow_call(transcript->plan, call.id, call.name, call.input))
        show_plan(transcript);
}

void transcript_notice(struct transcript *transcript, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_BUFFER struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = safe_start(transcript, text.data, NOTICE_SIZE);
    AUTO_JSON json_t *data = json_pack("{so}", "text", json_text(safe));
    emit(transcript, "notice", data);
}

void transcript_session(struct transcript *transcript, const char *id) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789-_";
    size_t length = id ? strspn(id, allowed) : 0;
    if (length > 0 && length <= LABEL_SIZE && id[length] == '\0' && *id != '-')
        text_replace(&transcript->session, id);
}

void transcript_model(struct transcript *transcript, const char *model) {
    struct error ignored;
    if (model && agent_check_model(model, &ignored)) {
        free(transcript->model);
        transcript->model = secrets_redact(transcript->redactor.secrets, model);
    }
}

static int64_t count_of(const json_t *usage, const char *name) {
    double count = name ? json_number_value(json_object_get(usage, name)) : 0;
    return count > 0 ? (int64_t)SMALLER(count, INT32_MAX) : 0;
}

void transcript_usage(struct transcript *transcript, const json_t *usage,
                      struct usage_names names) {
    int64_t read = count_of(usage, names.cache_read);
    int64_t written = count_of(usage, names.cache_write);
    struct usage more = {0};
    more.count[USAGE_INPUT] =
        count_of(usage, names.input) - (names.input_is_total ? read + written : 0);
    more.count[USAGE_CACHE_READ] = read;
    more.count[USAGE_CACHE_WRITE] = written;
    more.count[USAGE_OUTPUT] = count_of(usage, names.output);
    transcript->usage = usage_sum(transcript->usage, usage_bounded(more));
}

void transcript_count_tasks(struct transcript *transcript, size_t count) {
    transcript->background_tasks = count;
    transcript->inherited_tasks = SMALLER(transcript->inherited_tasks, count);
}

void transcript_succeed(struct transcript *transcript, const char *answer) {
    if (transcript->message.kept.size == 0 && !transcript->in_message)
        transcript_text(transcript, answer);
    transcript_end_message(transcript);
    transcript->verdict = VERDICT_SUCCEEDED;
    if (transcript_awaits_tasks(transcript))
        transcript_notice(transcript, "The agent has answered, and the run goes on until its "
                                      "background work ends.");
    if (text_is_empty(answer))
        return;
    AUTO_FREE char *safe = secrets_redact(transcript->redactor.secrets, answer);
    forget_message(transcript);
    excerpt_add(&transcript->message, safe, strlen(safe));
}

void transcript_fail(struct transcript *transcript, const char *reason) {
    transcript_end_message(transcript);
    transcript->verdict = VERDICT_FAILED;
    if (!text_is_empty(reason)) {
        free(transcript->failure);
        transcript->failure = safe_start(transcript, reason, FAILURE_SIZE);
    }
}
