#include "agents/turn/conversation.h"

#include "agents/turn/inside.h"
#include "agents/turn/session_files.h"
#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"
#include "base/units.h"

enum { FORMAT = 1, TEXT_HALF = 8 * KB, HISTORY_SIZE = 96 * KB, TURN_OVERHEAD = 64 };

static const char history_name[] = "history.json";
static const char session_name[] = "session";

static bool read_history(const char *folder, json_t **out, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    if (!inside_read(folder, history_name, 4 * MB, &text))
        return true;
    *out = json_parse(buffer_text(&text), text.size);
    if (json_get_integer(*out, "format") > FORMAT)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "a later guestroom kept this conversation; start a new one");
    const json_t *turns = json_object_get(*out, "turns");
    return json_is_array(turns) ||
           error_set(err, ERROR_CORRUPT_STATE,
                     "the workspace's conversation is damaged; start a new one");
}

/* Agents file their sessions under the project's path, which differs in and out of a jail. */
static bool can_resume(const struct conversation *conversation, const json_t *session) {
    return text_equal(json_get_text(session, "agent"), conversation->agent->name) &&
           text_equal(json_get_text(session, "project"), conversation->project);
}

bool conversation_open(struct conversation *conversation, struct error *err) {
    AUTO_JSON json_t *history = NULL;
    if (conversation->folder && !read_history(conversation->folder, &history, err))
        return false;
    conversation->turns = history ? json_incref(json_object_get(history, "turns")) : json_array();

    const json_t *session = json_object_get(history, "session");
    const char *place = json_get_text(conversation->agent->descriptor, "sessions");
    if (!place || !can_resume(conversation, session))
        return true;
    AUTO_DIR struct dir *from = dir_open(conversation->folder);
    AUTO_DIR struct dir *to = inside_open_parent(conversation->home, place, MISSING_IS_MADE);
    if (from && to && dir_rename(from, session_name, to, path_name(place)))
        conversation->session = text_copy(json_get_text(session, "id"));
    return true;
}

char *conversation_prompt(const struct conversation *conversation, const char *prompt) {
    if (conversation->session || json_array_size(conversation->turns) == 0)
        return text_copy(prompt);
    struct buffer text = {0};
    buffer_add_text(&text, "This goes on from an earlier conversation about the same project, "
                           "whose edits are already made.\n\n<earlier_conversation>\n");
    for (size_t i = 0; i < json_array_size(conversation->turns); i++) {
        const json_t *turn = json_array_get(conversation->turns, i);
        buffer_format(&text, "<user>\n%s\n</user>\n<assistant>\n%s\n</assistant>\n",
                      json_get_text_or(turn, "prompt", ""), json_get_text_or(turn, "answer", ""));
    }
    buffer_format(&text, "</earlier_conversation>\n\nThe user now says:\n\n%s", prompt);
    return buffer_take(&text);
}

static void add_turn(json_t *turns, const char *prompt, const char *answer) {
    AUTO_FREE char *asked = excerpt_of(prompt, TEXT_HALF, TEXT_HALF);
    AUTO_FREE char *answered = excerpt_of(answer, TEXT_HALF, TEXT_HALF);
    json_array_append_new(turns, json_pack("{ss ss}", "prompt", asked, "answer", answered));

    size_t size = 0;
    for (size_t i = json_array_size(turns); i-- > 0;) {
        const json_t *turn = json_array_get(turns, i);
        size += strlen(json_get_text_or(turn, "prompt", "")) +
                strlen(json_get_text_or(turn, "answer", "")) + TURN_OVERHEAD;
        if (size > HISTORY_SIZE)
            json_array_remove(turns, i);
    }
}

/* The history's "session", or null. */
static json_t *keep_session(const struct conversation *conversation, const char *id) {
    const char *place = json_get_text(conversation->agent->descriptor, "sessions");
    AUTO_DIR struct dir *folder = dir_open(conversation->folder);
    if (!folder || !remove_tree_at(folder, session_name) || !place || !id)
        return json_null();
    AUTO_DIR struct dir *from = inside_open(conversation->home, place, MISSING_FAILS);
    if (from && session_files_copy(from, folder, session_name))
        return json_pack("{ss ss so}", "agent", conversation->agent->name, "id", id, "project",
                         json_text(conversation->project));
    remove_tree_at(folder, session_name);
    return json_null();
}

/* Takes `session`. */
static bool write_history(const char *folder, json_t *turns, json_t *session, struct error *err) {
    AUTO_JSON json_t *history =
        json_pack("{si sO so}", "format", FORMAT, "turns", turns, "session", session);
    AUTO_FREE char *text = json_to_text(history);
    return inside_write(folder, history_name, text, strlen(text), err);
}

bool conversation_add(struct conversation *conversation, const char *prompt, const char *answer,
                      const char *session, struct error *err) {
    if (!conversation->folder)
        return true;
    if (!folder_make(conversation->folder, err))
        return false;
    add_turn(conversation->turns, prompt, answer);
    return write_history(conversation->folder, conversation->turns,
                         keep_session(conversation, session), err);
}

void conversation_free(struct conversation *conversation) {
    json_decref(conversation->turns);
    free(conversation->session);
}

bool conversation_parse(const char *text, json_t **out, struct error *err) {
    enum { MOST_TURNS = 1000 };
    bool fits = strlen(text) <= TRANSCRIPT_MOST_BYTES;
    AUTO_JSON json_t *turns = fits ? json_parse(text, strlen(text)) : NULL;
    if (!fits || json_array_size(turns) > MOST_TURNS)
        return error_set(err, ERROR_BAD_REQUEST,
                         "it is over 1 MB or %d turns; send only the latest turns", MOST_TURNS);
    bool valid = json_is_array(turns);
    for (size_t i = 0; valid && i < json_array_size(turns); i++) {
        const json_t *turn = json_array_get(turns, i);
        valid = json_get_text(turn, "agent") && json_get_text(turn, "prompt") &&
                json_get_text(turn, "answer");
    }
    if (!valid)
        return error_set(err, ERROR_BAD_REQUEST,
                         "it must be a list of objects with the strings \"agent\", \"prompt\" and "
                         "\"answer\"");
    *out = STEAL(turns);
    return true;
}

bool conversation_replace(const char *folder, const json_t *transcript, struct error *err) {
    AUTO_JSON json_t *turns = json_array();
    for (size_t i = 0; i < json_array_size(transcript); i++) {
        const json_t *turn = json_array_get(transcript, i);
        /* As in a conversation that was held here, a script is no part of it. */
        if (!text_equal(json_get_text_or(turn, "agent", ""), "shell"))
            add_turn(turns, json_get_text_or(turn, "prompt", ""),
                     json_get_text_or(turn, "answer", ""));
    }
    return (remove_tree(folder) || error_system(err, "cannot replace the conversation")) &&
           folder_make(folder, err) && write_history(folder, turns, json_null(), err);
}
