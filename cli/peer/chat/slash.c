#include "cli/peer/chat/slash.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/report.h"
#include "client/run/run_files.h"

struct slash {
    const char *name;
    const char *operands;
    const char *help;
    /* The first word is its name. */
    bool (*run)(struct chat *chat, const struct string_list *words, struct error *err);
    size_t most_operands;
    bool is_at_once;
};

/* In a process of its own, where Ctrl-C ends the command and not the chat. */
static bool run_command(struct chat *chat, const struct string_list *words, struct error *err) {
    const struct run_record *last = chat->session->conversation->last;
    bool takes_run = !text_equal(words->items[0], "undo");
    if (takes_run && !last)
        return error_set(err, ERROR_NOT_FOUND, "this conversation has no edits yet");
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_adopt(&arguments, os_own_program());
    string_list_add(&arguments, words->items[0]);
    string_list_format(&arguments, "--home=%s", invocation_state(chat->call));
    if (takes_run)
        string_list_format(&arguments, "--run=%s", last->id);
    for (size_t i = 1; i < words->count; i++)
        string_list_add(&arguments, words->items[i]);
    int code = 0;
    output_flush();
    chat->input->lend(chat->input, true);
    bool ran = process_run_foreground(arguments.items, &(struct string_list){0}, &code, err);
    chat->input->lend(chat->input, false);
    return ran && (code == 0 || error_set(err, ERROR_SYSTEM, "%s", ""));
}

static bool find_agent(const struct chat *chat, const struct share_info **out, struct error *err) {
    const struct client_run *turn = &chat->session->turn;
    return host_info_find(&turn->host_info, turn->remote.host.name, &turn->host_info.agents,
                          chat->session->options.agent, out, err);
}

static bool check_inputs(const struct chat *chat, const struct run_inputs *inputs,
                         struct error *err) {
    const struct client_run *turn = &chat->session->turn;
    const struct share_info *agent = NULL;
    return find_agent(chat, &agent, err) &&
           run_inputs_check(inputs, &turn->host_info, turn->remote.host.name, agent, err);
}

static bool attach(struct chat *chat, const struct string_list *words, struct error *err) {
    AUTO_RUN_INPUTS struct run_inputs more = chat->inputs;
    more.attachments = json_copy(more.attachments);
    more.last = text_copy(more.last);
    more.image = text_copy(more.image);
    for (size_t i = 1; i < words->count; i++)
        if (!run_inputs_attach(&more, text_equal(words->items[i], "-") ? "./-" : words->items[i],
                               err))
            return false;
    if (!more.attachments)
        return error_set(err, ERROR_USAGE, "name a file, as in /attach screenshot.png");
    if (!check_inputs(chat, &more, err))
        return false;
    struct run_inputs before = chat->inputs;
    chat->inputs = more;
    more = before;
    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; i < json_array_size(chat->inputs.attachments); i++)
        string_list_add(&names, json_get_text(json_array_get(chat->inputs.attachments, i), "name"));
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    output_print(stderr, STYLE_DIM, "With your next message: %s\n", listed);
    return true;
}

void slash_detach(struct chat *chat) {
    run_inputs_free(&chat->inputs);
    chat->inputs =
        (struct run_inputs){.effort = chat->inputs.effort, .verbose = chat->inputs.verbose};
}

static bool detach(struct chat *chat, const struct string_list *words, struct error *err) {
    (void)words, (void)err;
    slash_detach(chat);
    output_print(stderr, STYLE_DIM, "Nothing is attached.\n");
    return true;
}

static const char *unless_default(const char *word) {
    return text_equal_any_case(word, "default") ? NULL : word;
}

static bool choose_model(struct chat *chat, const struct string_list *words, struct error *err) {
    const struct share_info *agent = NULL;
    if (!find_agent(chat, &agent, err))
        return false;
    AUTO_FREE char *shared = string_list_join(&agent->models, ", ");
    if (words->count > 1) {
        const char *model = unless_default(words->items[1]);
        if (model && agent->models.count > 0 && !string_list_has(&agent->models, model))
            return error_set(err, ERROR_NOT_SHARED, "%s is not shared with you; choose among %s",
                             model, shared);
        text_replace(&chat->model, model);
        chat->session->options.model = chat->model;
    }
    const char *model = chat->session->options.model;
    output_line("The model is %s.", model                     ? model
                                    : agent->models.count > 0 ? agent->models.items[0]
                                                              : "the agent's default");
    if (words->count == 1)
        output_line("/model NAME chooses %s%s.", *shared ? "among " : "another", shared);
    return true;
}

static bool choose_effort(struct chat *chat, const struct string_list *words, struct error *err) {
    if (words->count > 1) {
        struct run_inputs wanted = chat->inputs;
        wanted.effort = unless_default(words->items[1]);
        if (!check_inputs(chat, &wanted, err))
            return false;
        text_replace(&chat->effort, wanted.effort);
        chat->inputs.effort = chat->effort;
    }
    output_line("The effort is %s.",
                chat->inputs.effort ? chat->inputs.effort : "the agent's default");
    return true;
}

/* The numbers are the host's. */
static void add_within_reason(int64_t *sum, int64_t more) {
    *sum += SMALLER(LARGER(more, 0), INT64_MAX - *sum);
}

static bool show_cost(struct chat *chat, const struct string_list *words, struct error *err) {
    (void)words;
    const struct session *session = chat->session;
    struct result_info sum = {.nanodollars_left = -1};
    uint64_t turns = 0;
    uint64_t unpriced = 0;
    for (const struct run_record *run = session->project->history.latest; run; run = run->earlier) {
        AUTO_RUN_FILES struct run_files files = {0};
        if (run->conversation != session->conversation)
            continue;
        if (!run_files_load(session->project, run, &files, err))
            return false;
        const struct result_info *result = &files.result;
        if (!result->json)
            continue;
        if (turns++ == 0)
            sum.nanodollars_left = result->nanodollars_left;
        add_within_reason(&sum.input_tokens, result->input_tokens);
        add_within_reason(&sum.output_tokens, result->output_tokens);
        add_within_reason(&sum.nanodollars, result->nanodollars);
        sum.is_estimated |= result->is_estimated;
        unpriced += result->nanodollars < 0 && (result->input_tokens || result->output_tokens);
    }
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s: %s in, %s out", counted(turns, "turn").text,
                  counted((uint64_t)sum.input_tokens, "token").text,
                  amount_show(sum.output_tokens, UNIT_COUNT).text);
    if (sum.nanodollars > 0 || unpriced == 0)
        buffer_format(&line, "; %s%s", sum.is_estimated ? "about " : "",
                      amount_show(sum.nanodollars, UNIT_DOLLARS).text);
    if (unpriced > 0)
        buffer_format(&line, "; the host gave no price for %s", counted(unpriced, "turn").text);
    if (sum.nanodollars_left >= 0)
        buffer_format(&line, "; %s of your budget left",
                      amount_show(sum.nanodollars_left, UNIT_DOLLARS).text);
    output_line("%s", buffer_text(&line));
    return true;
}

static bool skip(struct chat *chat, const struct string_list *words, struct error *err) {
    (void)words;
    if (!chat->question)
        return error_set(err, ERROR_USAGE, "the agent has asked nothing");
    json_decref(chat->answer);
    chat->answer = json_pack("{so}", "question", json_text(chat->question));
    return true;
}

static bool leave(struct chat *chat, const struct string_list *words, struct error *err) {
    (void)words, (void)err;
    chat->is_leaving = true;
    return true;
}

static bool show_help(struct chat *chat, const struct string_list *words, struct error *err);

static const struct slash slashes[] = {
    {"diff", "[PATH...]", "Show the unapplied edits; --stat counts them", run_command, SIZE_MAX,
     false},
    {"apply", "[PATH...]", "Write them into the project; -p asks about each hunk", run_command,
     SIZE_MAX, false},
    {"discard", "[PATH...]", "Drop them, and tell the agent so", run_command, SIZE_MAX, false},
    {"undo", "", "Take the last apply back", run_command, SIZE_MAX, false},
    {"attach", "FILE...", "Send an image, a log or a document with the next message", attach,
     SIZE_MAX, false},
    {"detach", "", "Leave those files out after all", detach, 0, false},
    {"model", "[MODEL]", "Show or choose the model", choose_model, 1, false},
    {"effort", "[LEVEL]", "Show or choose how hard it thinks", choose_effort, 1, false},
    {"cost", "", "Show what this conversation has used", show_cost, 0, false},
    {"skip", "", "Let the agent answer its own question", skip, 0, true},
    {"help", "", "Show this list", show_help, 0, true},
    {"exit", "", "Leave; so do /quit and Ctrl-D", leave, 0, true},
};

static bool show_help(struct chat *chat, const struct string_list *words, struct error *err) {
    (void)chat, (void)words, (void)err;
    for (size_t i = 0; i < COUNT_OF(slashes); i++) {
        AUTO_FREE char *form = text_format("/%s %s", slashes[i].name, slashes[i].operands);
        output_print(stdout, STYLE_BOLD, "  %-20s", form);
        output_line("%s", slashes[i].help);
    }
    output_paragraph(stdout, STYLE_PLAIN, 0,
                     "Any other /command, such as one of the project's, goes to the agent; // "
                     "sends it one of these. "
                     "Alt-Enter, or \\ and Enter, starts a second line. While the agent works, a "
                     "message steers it and Ctrl-C interrupts it.");
    return true;
}

/* NULL unless the text starts with a /word, which "/usr/bin" is not. */
static char *name_in(const char *text) {
    size_t length = *text == '/' ? strcspn(text + 1, " \t\n/") : 0;
    return length > 0 && text[1 + length] != '/' ? text_copy_part(text + 1, length) : NULL;
}

static const struct slash *named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(slashes); i++)
        if (text_equal_any_case(slashes[i].name, text_equal(name, "quit") ? "exit" : name))
            return &slashes[i];
    return NULL;
}

static char *likely_meant(const char *name) {
    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(slashes); i++)
        string_list_add(&names, slashes[i].name);
    return text_copy(spelling_nearest(name, &names));
}

enum slash_kind slash_kind_of(const char *text) {
    AUTO_FREE char *name = name_in(text + text_starts_with(text, "//"));
    if (!name)
        return SLASH_NONE;
    if (text[1] == '/' || strchr(text, '\n'))
        return SLASH_AGENTS;
    const struct slash *slash = named(name);
    AUTO_FREE char *guess = slash ? NULL : likely_meant(name);
    return guess || (slash && slash->is_at_once) ? SLASH_AT_ONCE
           : slash                               ? SLASH_BETWEEN_TURNS
                                                 : SLASH_AGENTS;
}

/* As a shell would, since that is how a terminal spells a file that is dropped on it. */
static void split_words(const char *text, struct string_list *out) {
    bool has_escapes = !text_equal(os_name(), "windows");
    while (*(text += strspn(text, " \t"))) {
        AUTO_FREE char *home = text_starts_with(text, "~/") ? os_user_home() : NULL;
        struct buffer word = {0};
        buffer_add_text(&word, home ? home : "");
        text += home != NULL;
        for (char quote = 0; *text && (quote || !strchr(" \t", *text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && strchr("'\"", *text) && strchr(text + 1, *text))
                quote = *text;
            else
                buffer_add_byte(&word,
                                *(text += has_escapes && !quote && *text == '\\' && text[1]));
        }
        string_list_adopt(out, buffer_take(&word));
    }
}

bool slash_run(struct chat *chat, const char *text, struct error *err) {
    AUTO_FREE char *name = name_in(text);
    const struct slash *slash = named(name);
    if (!slash) {
        AUTO_FREE char *guess = likely_meant(name);
        return error_set(err, ERROR_USAGE,
                         "there is no /%s; did you mean /%s? //%s would send it to the agent", name,
                         guess, name);
    }
    AUTO_STRINGS struct string_list words = {0};
    string_list_add(&words, slash->name);
    split_words(text + 1 + strlen(name), &words);
    if (words.count - 1 > slash->most_operands)
        return error_set(err, ERROR_USAGE, "did not expect \"%s\"; the form is /%s %s",
                         words.items[slash->most_operands + 1], slash->name, slash->operands);
    return slash->run(chat, &words, err);
}

static void complete_path(const char *word, struct string_list *out) {
    const char *start = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    AUTO_FREE char *typed = text_copy_part(word, (size_t)(start - word));
    AUTO_STRINGS struct string_list folder = {0};
    AUTO_STRINGS struct string_list names = {0};
    struct error has_none;
    split_words(*typed ? typed : ".", &folder);
    if (folder.count != 1 || !folder_list(folder.items[0], &names, &has_none))
        return;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *printable = utf8_printable(name, UTF8_ONE_LINE);
        if (!text_starts_with(name, start) || (*name == '.' && !*start) ||
            !text_equal(printable, name))
            continue;
        AUTO_FREE char *path = path_join(folder.items[0], name);
        struct buffer spelt = {0};
        buffer_add_text(&spelt, typed);
        for (; *name; name++)
            buffer_format(&spelt, "%s%c", strchr(" '\"\\", *name) ? "\\" : "", *name);
        struct file_stamp stamp;
        buffer_add_byte(&spelt, os_stat(path, &stamp) && stamp.kind == FILE_FOLDER ? '/' : ' ');
        string_list_adopt(out, buffer_take(&spelt));
    }
}

void slash_complete(void *context, const char *line, const char *word, struct string_list *out) {
    (void)context;
    if (word != line || *word != '/') {
        complete_path(word, out);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(slashes); i++)
        if (text_starts_with(slashes[i].name, word + 1))
            string_list_format(out, "/%s ", slashes[i].name);
}
