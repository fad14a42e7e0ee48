#include "cli/peer/acp/view.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/peer/acp/editor.h"
#include "cli/peer/report.h"

enum { ITEMS_SHOWN = 200 };

void view_update(struct view *view, const char *kind, json_t *fields) {
    json_t *update = json_pack("{ss}", "sessionUpdate", kind);
    json_object_update_new(update, fields);
    editor_notify("session/update",
                  json_pack("{ss so}", "sessionId", view->session_id, "update", update));
}

static json_t *text_block(const char *text) {
    return json_pack("{ss so}", "type", "text", "text", json_text(text ? text : ""));
}

void view_chunk(struct view *view, const char *kind, const char *text) {
    if (text_is_empty(text))
        return;
    view_update(view, kind, json_pack("{so}", "content", text_block(text)));
    view->in_text = text_equal(kind, "agent_message_chunk");
}

void view_remark(struct view *view, const char *format, ...) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer quoted = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    buffer_add_text(&quoted, view->in_text ? "\n\n" : "");
    for (const char *line = buffer_text(&text); *line;) {
        size_t length = strcspn(line, "\n");
        buffer_format(&quoted, "> %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    buffer_add_byte(&quoted, '\n');
    view_chunk(view, "agent_message_chunk", buffer_text(&quoted));
    view->in_text = false;
}

static char *longer_run_of_backticks(const char *text, size_t least) {
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        least = LARGER(least, strspn(at, "`") + 1);
    return memset(memory_alloc(least + 1), '`', least);
}

char *view_list_text(const char *title, const struct path_list *list) {
    struct buffer text = {0};
    buffer_format(&text, "%s\n", title);
    for (size_t i = 0; i < SMALLER(list->count, ITEMS_SHOWN); i++) {
        const struct path_item *item = &list->items[i];
        const char *change = item->merged ? "merged" : item->change;
        AUTO_FREE char *path = one_line(item->path);
        AUTO_FREE char *note = one_line(item->note);
        AUTO_FREE char *ticks = longer_run_of_backticks(path, 1);
        const char *pad = ticks[1] ? " " : "";
        buffer_format(&text, "- %s%s%s%s%s%s%s%s%s\n", change ? change : "", change ? " " : "",
                      ticks, pad, path, pad, ticks, *note ? ": " : "", note);
    }
    if (list->count > ITEMS_SHOWN)
        buffer_format(&text, "- and %s\n", counted(list->count - ITEMS_SHOWN, "other").text);
    return buffer_take(&text);
}

void view_list(struct view *view, const char *title, const struct path_list *list) {
    AUTO_FREE char *text = view_list_text(title, list);
    if (list->count > 0)
        view_remark(view, "%s", text);
}

json_t *view_content(const char *text) {
    return json_pack("{ss so}", "type", "content", "content", text_block(text));
}

char *view_fenced(const char *text) {
    AUTO_FREE char *fence = longer_run_of_backticks(text, 3);
    return text_format("%s\n%s%s%s", fence, text, text_ends_with(text, "\n") ? "" : "\n", fence);
}

json_t *view_output(const char *text) {
    AUTO_FREE char *fenced = view_fenced(text ? text : "");
    return view_content(fenced);
}

json_t *view_path(const struct view *view, const char *path) {
    AUTO_FREE char *whole = path_join(view->cwd, path);
    return json_text(whole);
}

int64_t view_ask(struct view *view, json_t *tool_call, json_t *options) {
    view_update(view, "tool_call", json_incref(tool_call));
    return editor_call("session/request_permission",
                       json_pack("{ss so so}", "sessionId", view->session_id, "toolCall", tool_call,
                                 "options", options));
}

json_t *view_option(const char *id, const char *name, const char *kind) {
    return json_pack("{ss so ss}", "optionId", id, "name", json_text(name), "kind", kind);
}

void view_end_call(struct view *view, const char *id, bool is_done, json_t *content) {
    view_update(view, "tool_call_update",
                json_pack("{ss ss so*}", "toolCallId", id, "status",
                          is_done ? "completed" : "failed", "content",
                          content ? json_pack("[o]", content) : NULL));
}
