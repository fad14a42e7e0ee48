#include "cli/peer/acp/kept_sessions.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/terminal.h"
#include "base/random.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/finish.h"
#include "cli/peer/report.h"
#include "client/history_file.h"
#include "client/run/run_files.h"

enum { RANDOM_DIGITS = 16, CHECK_DIGITS = 8, TITLE_BYTES = 100 };

static char *with_check_digits(const char *id) {
    AUTO_FREE char *start = text_copy_part(id, SMALLER(strlen(id), (size_t)RANDOM_DIGITS));
    AUTO_FREE char *digest = short_name_for(start);
    return text_format("%s%.*s", start, CHECK_DIGITS, digest);
}

char *kept_sessions_new_id(void) {
    AUTO_FREE char *start = random_hex(RANDOM_DIGITS / 2);
    return with_check_digits(start);
}

bool kept_sessions_find(struct project *project, const char *id, struct client_conversation **out,
                        struct error *err) {
    for (*out = project->history.conversations; *out; *out = (*out)->next)
        if (text_equal((*out)->id, id))
            return true;
    AUTO_FREE char *checked = with_check_digits(id);
    if (!id_is_sound(id) || !text_equal(checked, id))
        return error_set(err, ERROR_NOT_FOUND, "%s has no session \"%.100s\"; start a new one",
                         project->root, id);
    *out = history_new_conversation(&project->history, id);
    return true;
}

/* The conversation's runs, oldest first. */
static const struct run_record **list_turns(const struct client_conversation *conversation,
                                            size_t *count) {
    *count = 0;
    for (const struct run_record *run = conversation->last; run; run = run->earlier)
        *count += run->conversation == conversation;
    const struct run_record **turns = memory_resize(NULL, *count + 1, sizeof(void *));
    size_t left = *count;
    for (const struct run_record *run = conversation->last; run; run = run->earlier)
        if (run->conversation == conversation)
            turns[--left] = run;
    return turns;
}

static bool add_session(const struct project *project, const char *cwd,
                        const struct client_conversation *conversation, json_t *sessions,
                        struct error *err) {
    size_t count = 0;
    AUTO_FREE const struct run_record **turns = list_turns(conversation, &count);
    AUTO_RUN_FILES struct run_files first = {0};
    AUTO_RUN_FILES struct run_files last = {0};
    if (!run_files_load(project, turns[0], &first, err) ||
        !run_files_load(project, conversation->last, &last, err))
        return false;
    const char *prompt = first.prompt ? first.prompt + strspn(first.prompt, " \t\r\n") : "";
    size_t length = utf8_whole_size(prompt, SMALLER(strcspn(prompt, "\r\n"), (size_t)TITLE_BYTES));
    struct tm utc = os_utc_time(last.asked_ms);
    char time[32] = "";
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%SZ", &utc);
    json_array_append_new(sessions, json_pack("{ss so so* ss*}", "sessionId", conversation->id,
                                              "cwd", json_text(cwd), "title",
                                              length > 0 ? json_text_sized(prompt, length) : NULL,
                                              "updatedAt", last.asked_ms > 0 ? time : NULL));
    return true;
}

static bool add_project(const char *state, const char *cwd, const char *agent, json_t *sessions,
                        struct error *err) {
    AUTO_PROJECT struct project *project = NULL;
    if (!project_open_in(cwd, state, PROJECT_HERE, report_notice, &project, err))
        return false;
    for (const struct run_record *run = project->history.latest; run; run = run->earlier)
        if (run == run->conversation->last && text_equal_loosely(run->agent, agent) &&
            !add_session(project, cwd, run->conversation, sessions, err))
            return false;
    return true;
}

/* A project that is gone, or whose state can't be read, has no session to go on with. */
static void add_kept_project(const char *state, const char *folder, const char *agent,
                             json_t *sessions) {
    AUTO_FREE char *path = path_join(folder, HISTORY_FILE);
    AUTO(history_free) struct history history = {0};
    struct error err;
    AUTO_FREE char *root =
        history_file_load(path, &history, &err) ? history_file_root(&history) : NULL;
    if (root && file_exists(root) && !add_project(state, root, agent, sessions, &err))
        report_notice(err.message);
}

bool kept_sessions_list(const char *state, const char *cwd, const char *agent, json_t **out,
                        struct error *err) {
    AUTO_JSON json_t *sessions = json_array();
    AUTO_FREE char *projects = project_folder_of_all(state);
    AUTO_STRINGS struct string_list names = {0};
    if (!(cwd ? add_project(state, cwd, agent, sessions, err) : folder_list(projects, &names, err)))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *folder = path_join(projects, names.items[i]);
        add_kept_project(state, folder, agent, sessions);
    }
    *out = STEAL(sessions);
    return true;
}

bool kept_sessions_replay(struct view *view, const struct project *project,
                          const struct client_conversation *conversation, struct error *err) {
    size_t count = 0;
    AUTO_FREE const struct run_record **turns = list_turns(conversation, &count);
    for (size_t i = 0; i < count; i++) {
        AUTO_RUN_FILES struct run_files files = {0};
        if (!run_files_load(project, turns[i], &files, err))
            return false;
        view_chunk(view, "user_message_chunk", files.prompt);
        view_chunk(view, "agent_message_chunk", files.result.answer);
        if (!files.result.json)
            view_remark(view, "This turn's result is not kept.");
        else if (!result_info_passed(&files.result) || text_is_empty(files.result.answer))
            view_remark(view, "Outcome: %s.", finish_outcome(&files.result));
    }
    if (count == 0)
        view_remark(view, "No turn of this session is kept in this project.");
    return true;
}
