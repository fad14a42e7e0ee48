/* cli/peer/acp/view.h: what the editor shows of one session. Only that session's thread uses it.
 * Each function takes the JSON that it is given. */
#pragma once

#include "base/json.h"
#include "client/path_list.h"

#include <stdatomic.h>

struct view {
    char *session_id;
    /* The project's folder as the editor spells it, which may be by way of a link. */
    char *cwd;
    /* The editor can show forms. */
    bool has_forms;
    /* The prompt that is being answered was cancelled. Any thread may set it. */
    atomic_bool is_cancelled;
    /* The last thing shown was the agent's text. */
    bool in_text;
};

/* A session/update of this kind. */
void view_update(struct view *view, const char *kind, json_t *fields);
/* One that carries text, such as "agent_message_chunk". */
void view_chunk(struct view *view, const char *kind, const char *text);

/* guestroom's own words, in Markdown. They are set off from the agent's as a quotation. */
void view_remark(struct view *view, const char *format, ...) PRINTF_LIKE(2);
/* The same for a list under a title, unless it is empty. */
void view_list(struct view *view, const char *title, const struct path_list *list);
/* The Markdown of such a list. A long one is cut. */
char *view_list_text(const char *title, const struct path_list *list);

/* A tool call's content: Markdown, or a program's output. */
json_t *view_content(const char *text);
json_t *view_output(const char *text);
/* Text in a Markdown fence that it can't close. */
char *view_fenced(const char *text);
/* The absolute path of one in the project. */
json_t *view_path(const struct view *view, const char *path);

/* Announces a tool call, and asks the user to choose. Returns the id of the call to the editor. */
int64_t view_ask(struct view *view, json_t *tool_call, json_t *options);
json_t *view_option(const char *id, const char *name, const char *kind);
void view_end_call(struct view *view, const char *id, bool is_done, json_t *content);
