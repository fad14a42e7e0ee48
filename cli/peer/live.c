#include "cli/peer/live.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/report.h"

#include <inttypes.h>

/* A step that is over at once needs no status. */
enum { CALM_MS = 250, FRAME_MS = 100, DETAIL_BYTES = 160 };
/* A link that breaks again and again is not worth a line each time. */
enum { LOSS_TOLD_EVERY_MS = 10000 };

static void print_label(const struct live *live, FILE *stream) {
    if (live->label)
        output_print(stream, STYLE_DIM, "[%s] ", live->label);
}

static void show_whole_lines(struct live *live, const char *text) {
    buffer_add_text(&live->unfinished, text);
    const char *line = buffer_text(&live->unfinished);
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        print_label(live, stdout);
        output_print(stdout, STYLE_PLAIN, "%.*s\n", (int)(end - line), line);
    }
    fflush(stdout);
    buffer_drop_front(&live->unfinished, (size_t)(line - buffer_text(&live->unfinished)));
}

static void erase_status(struct live *live) {
    if (live->has_status)
        output_erase_line(stderr);
    live->has_status = false;
    live->printed_ms = os_steady_ms();
}

void live_start_line(struct live *live) {
    erase_status(live);
    if (live->unfinished.size > 0)
        show_whole_lines(live, "\n");
    if (live->mid_line)
        output_print(stdout, STYLE_PLAIN, "\n");
    fflush(stdout);
    if (live->mid_setup_line)
        output_print(stderr, STYLE_PLAIN, "\n");
    live->mid_line = live->mid_setup_line = false;
}

void live_keep_clear(struct live *live, bool on) {
    if (on && !live->keeps_clear)
        live_start_line(live);
    live->keeps_clear = on;
}

static void draw_status(struct live *live, enum activity activity, uint64_t done, uint64_t total) {
    static const char *const doings[] = {
        [ACTIVITY_SENDING] = "Sending",
        [ACTIVITY_WORKING] = "Working; Ctrl-C cancels",
        [ACTIVITY_RECONNECTING] = "Reconnecting",
        [ACTIVITY_CANCELLING] = "Cancelling; Ctrl-C again stops waiting",
        [ACTIVITY_FETCHING] = "Fetching",
    };
    bool waits = activity == ACTIVITY_WORKING && live->is_queued;
    const char *doing = waits ? "Waiting for a turn on the host"
                        : activity == ACTIVITY_WORKING && live->in_chat
                            ? "Working; type at any time, Ctrl-C interrupts"
                            : doings[activity];
    AUTO_BUFFER struct buffer status = {0};
    if (total > 0 && activity != ACTIVITY_RECONNECTING)
        progress_describe(&live->progress, doing, done, total, live->drawn_ms, &status);
    else
        buffer_format(&status, "%c %s (%" PRId64 " s)", "|/-\\"[live->drawn_ms / FRAME_MS % 4],
                      doing, (live->drawn_ms - live->started_ms) / 1000);
    output_erase_line(stderr);
    output_print(stderr, STYLE_DIM, "%.*s", (int)output_width(stderr) - 1, buffer_text(&status));
    live->has_status = true;
}

static void tell_of_link(struct live *live, bool is_lost, int64_t now) {
    bool is_due = live->told_loss_ms == 0 || now - live->told_loss_ms > LOSS_TOLD_EVERY_MS;
    if (is_lost == live->is_lost || (is_lost && !is_due))
        return;
    live->is_lost = is_lost;
    live->told_loss_ms = is_lost ? now : live->told_loss_ms;
    live_start_line(live);
    output_print(stderr, is_lost ? STYLE_WARN : STYLE_DIM, "%s\n",
                 is_lost ? "Lost the connection; trying again" : "Connected again");
}

static void tick(void *context, enum activity activity, uint64_t done, uint64_t total) {
    struct live *live = context;
    int64_t now = os_steady_ms();
    if (activity != ACTIVITY_CANCELLING)
        tell_of_link(live, activity == ACTIVITY_RECONNECTING, now);
    if (live->keeps_clear || now - live->printed_ms < CALM_MS || now - live->drawn_ms < FRAME_MS)
        return;
    live->drawn_ms = now;
    if (activity == ACTIVITY_CANCELLING)
        live_start_line(live);
    /* Text that is piped may come out on the same terminal, at a time that we don't know. */
    if (output_is_live(stderr) && !live->mid_line && !live->mid_setup_line &&
        (output_is_live(stdout) || !live->has_text))
        draw_status(live, activity, done, total);
}

static void show_text(struct live *live, const char *text) {
    if (text_is_empty(text))
        return;
    live->has_text = true;
    if (live->label || live->keeps_clear) {
        show_whole_lines(live, text);
        return;
    }
    erase_status(live);
    output_print(stdout, STYLE_PLAIN, "%s%s", buffer_text(&live->unfinished), text);
    buffer_free(&live->unfinished);
    fflush(stdout);
    live->mid_line = !text_ends_with(text, "\n");
}

static void show_aside(struct live *live, enum style style, const char *label, const char *name,
                       const char *detail) {
    detail = detail ? detail : "";
    size_t size = strlen(detail);
    size_t fitting = utf8_whole_size(detail, SMALLER(size, DETAIL_BYTES));
    AUTO_FREE char *start = text_copy_part(detail, fitting);
    AUTO_FREE char *shown_name = one_line(name);
    AUTO_FREE char *shown_detail = one_line(start);
    live_start_line(live);
    live->has_asides = true;
    print_label(live, stderr);
    output_print(stderr, style, "  %s %s", label, shown_name);
    output_print(stderr, STYLE_DIM, "%s%s%s", size > 0 ? "  " : "", shown_detail,
                 size > DETAIL_BYTES ? "..." : "");
    output_print(stderr, STYLE_PLAIN, "\n");
}

static void show_tool(struct live *live, const json_t *tool) {
    const char *state = json_get_text(tool, "state");
    const char *name = json_get_text(tool, "name");
    const char *detail = json_get_text(tool, "detail");
    if (text_equal(state, "started"))
        show_aside(live, STYLE_ACCENT, ">", name, detail);
    else if (text_equal(state, "failed"))
        show_aside(live, STYLE_WARN, "failed:", name, detail);
    else if (text_equal(state, "denied"))
        show_aside(live, STYLE_WARN, "denied:", name, detail);
}

static void show_notice(struct live *live, const char *text) {
    AUTO_FREE char *shown = one_line(text);
    live_start_line(live);
    live->has_asides = true;
    print_label(live, stderr);
    output_print(stderr, STYLE_WARN, "  notice:");
    output_print(stderr, STYLE_PLAIN, " %s\n", shown);
}

static void show_plan(struct live *live, const json_t *entries) {
    live_start_line(live);
    live->has_asides = true;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        bool is_done = text_equal(json_get_text(entry, "status"), "completed");
        bool is_begun = text_equal(json_get_text(entry, "status"), "in_progress");
        AUTO_FREE char *text = one_line(json_get_text(entry, "text"));
        print_label(live, stderr);
        output_print(stderr, is_done ? STYLE_GOOD : STYLE_ACCENT, "  [%c]",
                     is_done    ? 'x'
                     : is_begun ? '>'
                                : ' ');
        output_print(stderr,
                     is_done    ? STYLE_DIM
                     : is_begun ? STYLE_BOLD
                                : STYLE_PLAIN,
                     " %s", text);
        output_print(stderr, STYLE_PLAIN, "\n");
    }
}

static void show_question(struct live *live, const json_t *question) {
    const json_t *choices = json_object_get(question, "choices");
    const char *text = json_get_text(question, "text");
    live_start_line(live);
    live->has_asides = true;
    output_paragraph(stderr, STYLE_BOLD, 0, text ? text : "");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        AUTO_FREE char *label = one_line(json_get_text(json_array_get(choices, i), "label"));
        AUTO_FREE char *more = one_line(json_get_text(json_array_get(choices, i), "description"));
        output_print(stderr, STYLE_ACCENT, "  %zu.", i + 1);
        output_print(stderr, STYLE_PLAIN, " %s%s", label, *more ? "  " : "");
        output_print(stderr, STYLE_DIM, "%s", more);
        output_print(stderr, STYLE_PLAIN, "\n");
    }
    bool has_choices = json_array_size(choices) > 0;
    output_print(stderr, STYLE_DIM, "Answer with %s%s%s\n",
                 !has_choices                          ? "your own words"
                 : json_get_flag(question, "multiple") ? "numbers, such as 1,2"
                                                       : "a number",
                 has_choices && json_get_flag(question, "free_text") ? " or your own words" : "",
                 live->in_chat ? "; /skip leaves it to the agent." : ", by `guestroom say`.");
}

static void show_setup(struct live *live, const json_t *data) {
    const char *text = json_get_text(data, "text");
    if (!text) {
        show_aside(live, STYLE_ACCENT, ">", "setup", json_get_text(data, "command"));
        return;
    }
    if (live->label)
        return;
    erase_status(live);
    output_print(stderr, STYLE_DIM, "%s", text);
    live->mid_setup_line = !text_ends_with(text, "\n");
    if (live->keeps_clear)
        live_start_line(live);
}

static void print_quoted(const struct live *live, FILE *stream, const char *text) {
    while (!text_is_empty(text)) {
        size_t length = strcspn(text, "\n");
        print_label(live, stream);
        output_print(stream, STYLE_DIM, "    | %.*s\n", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

void live_print_quoted(FILE *stream, const char *text) {
    print_quoted(&(struct live){0}, stream, text);
}

static void show_output(struct live *live, const char *text) {
    live_start_line(live);
    live->has_asides = true;
    print_quoted(live, stderr, text);
}

static void show_upload(struct live *live) {
    const struct sync *upload = STEAL(live->upload);
    erase_status(live);
    if (!upload || !output_is_live(stderr))
        return;
    if (upload->files + upload->deleted == 0)
        output_print(stderr, STYLE_DIM, "The host's copy is up to date");
    else
        output_print(stderr, STYLE_DIM, "Sent %s (%s)", counted(upload->files, "file").text,
                     amount_show((int64_t)upload->bytes, UNIT_BYTES).text);
    if (upload->deleted > 0)
        output_print(stderr, STYLE_DIM, " and %s", counted(upload->deleted, "deletion").text);
    output_print(stderr, STYLE_PLAIN, live->in_chat ? "\n" : "\n\n");
}

static void show_event(struct live *live, const char *type, const json_t *data) {
    if (live->upload)
        show_upload(live);
    if (live->mid_setup_line && !text_equal(type, "setup"))
        live_start_line(live);
    live->is_queued = text_equal(type, "queued");
    if (text_equal(type, "text"))
        show_text(live, json_get_text(data, "text"));
    else if (text_equal(type, "setup"))
        show_setup(live, data);
    else if (text_equal(type, "tool"))
        show_tool(live, data);
    else if (text_equal(type, "output"))
        show_output(live, json_get_text(data, "text"));
    else if (text_equal(type, "check"))
        show_aside(live, STYLE_ACCENT, ">", "check", json_get_text(data, "command"));
    else if (text_equal(type, "notice"))
        show_notice(live, json_get_text(data, "text"));
    else if (text_equal(type, "plan"))
        show_plan(live, json_object_get(data, "entries"));
    else if (text_equal(type, "question"))
        show_question(live, data);
    else if (text_equal(type, "answer"))
        show_aside(live, STYLE_GOOD, "answer:", json_get_text_or(data, "text", "left to the agent"),
                   NULL);
    else if (text_equal(type, "input"))
        show_aside(live, STYLE_GOOD, "the agent", "has read:", json_get_text(data, "text"));
    else if (text_equal(type, "blocked"))
        show_aside(live, STYLE_WARN, "blocked:", json_get_text(data, "target"),
                   json_get_text(data, "reason"));
}

void live_print_event(const char *type, const char *run, const json_t *data) {
    AUTO_JSON json_t *line = json_pack("{so ss*}", "type", json_text(type), "run", run);
    json_object_update_missing(line, (json_t *)data);
    output_json_line(line);
}

static void take_event(void *context, const char *type, const json_t *data) {
    static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;
    struct live *live = context;
    LOCK_SCOPE(&terminal);
    /* A run's first event names it. */
    if (*live->run == '\0' && id_is_sound(json_get_text(data, "id")))
        text_store(live->run, sizeof live->run, json_get_text(data, "id"));
    if (live->as_events)
        live_print_event(type, *live->run ? live->run : NULL, data);
    else if (!live->silent)
        show_event(live, type, data);
    else if (live->outputs && text_equal(type, "output"))
        json_array_append_new(live->outputs, json_deep_copy(data));
}

struct live live_for(const struct invocation *call) {
    bool as_events = invocation_has(call, "events");
    bool gathers = invocation_has(call, "verbose") && !as_events;
    return (struct live){.silent = as_events || invocation_has(call, "json"),
                         .as_events = as_events,
                         .outputs = gathers ? json_array() : NULL};
}

struct watcher live_watcher(struct live *live) {
    live->started_ms = live->printed_ms = os_steady_ms();
    return (struct watcher){live->silent || live->label ? NULL : tick, take_event, live,
                            .wants_all = live->silent};
}

void live_end(struct live *live, const char *answer) {
    if (!live->silent && !live->has_text)
        show_text(live, answer);
    live_start_line(live);
    buffer_free(&live->unfinished);
    if ((live->has_text || live->has_asides) && !live->label && !live->in_chat &&
        output_is_live(stderr))
        output_print(stderr, STYLE_PLAIN, "\n");
}
