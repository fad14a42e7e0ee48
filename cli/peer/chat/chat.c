/* cli/peer/chat/chat.c: chat. */
#include "cli/peer/chat/chat.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/announce.h"
#include "cli/peer/chat/slash.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/inputs.h"
#include "cli/peer/report.h"
#include "cli/peer/run_options.h"
#include "client/project_sweep.h"
#include "client/run/run_files.h"

enum { EXCERPT_BYTES = 60, EXIT_BY_SIGNAL = 128 };

static void make_room(struct chat *chat) {
    chat->input->hide(chat->input);
    live_start_line(&chat->live);
}

static void report_failure(struct chat *chat, const struct error *err) {
    chat->has_failed = true;
    if (*err->message)
        output_error(err);
}

static void print_excerpt(const char *label, const char *text) {
    size_t size = strlen(text);
    AUTO_FREE char *start =
        text_copy_part(text, utf8_whole_size(text, SMALLER(strcspn(text, "\n"), EXCERPT_BYTES)));
    output_print(stderr, STYLE_DIM, "%s %s%s\n", label, start, strlen(start) < size ? "..." : "");
}

static char *take_first(struct string_list *list) {
    char *first = list->items[0];
    memmove(list->items, list->items + 1, list->count-- * sizeof *list->items);
    return first;
}

static void put_first(struct string_list *list, const char *text) {
    string_list_add(list, text);
    char *first = list->items[list->count - 1];
    memmove(list->items + 1, list->items, (list->count - 1) * sizeof *list->items);
    list->items[0] = first;
}

static void run_slash(struct chat *chat, const char *text) {
    struct error err;
    make_room(chat);
    if (!slash_run(chat, text, &err))
        report_failure(chat, &err);
    if (!chat->is_busy && !chat->is_leaving && output_is_live(stderr))
        output_print(stderr, STYLE_PLAIN, "\n");
}

static void start_turn(struct chat *chat, const char *text) {
    make_room(chat);
    chat->live = (struct live){.in_chat = true};
    chat->watcher = live_watcher(&chat->live);
    chat->is_busy = true;
    chat->has_events = chat->is_interrupted = false;
    chat->is_closed = agent_is_shell(chat->session->options.agent);
    background_start_turn(&chat->background,
                          text + (slash_kind_of(text) == SLASH_AGENTS && text[1] == '/'),
                          &chat->inputs);
}

/* The turn's thread is done with the upload and the host's description by its first event. */
static void take_first_event(struct chat *chat) {
    const struct client_run *turn = &chat->session->turn;
    chat->has_events = true;
    chat->is_closed |= !host_info_has(&turn->host_info, "input");
    if (turn->upload.files + turn->upload.deleted > 0)
        chat->live.upload = &turn->upload;
}

static void show_mail(struct chat *chat) {
    AUTO_JSON json_t *mail = background_take_mail(&chat->background);
    for (size_t i = 0; i < json_array_size(mail); i++) {
        const char *type = json_string_value(json_array_get(json_array_get(mail, i), 0));
        const json_t *data = json_array_get(json_array_get(mail, i), 1);
        chat->input->hide(chat->input);
        if (!type) {
            make_room(chat);
            report_notice(json_string_value(data));
            continue;
        }
        if (!chat->has_events)
            take_first_event(chat);
        if (text_equal(type, "question") || text_equal(type, "answer"))
            text_replace(&chat->question, json_get_text(data, "id"));
        chat->watcher.event(chat->watcher.context, type, data);
    }
}

static void show_progress(struct chat *chat) {
    struct progress now;
    if (!background_take_progress(&chat->background, &now))
        return;
    if ((now.activity == ACTIVITY_RECONNECTING) != chat->live.is_lost)
        chat->input->hide(chat->input);
    chat->watcher.tick(chat->watcher.context, now.activity, now.done, now.total);
}

static void sum_up(struct chat *chat) {
    const struct task *taking = &chat->background.taking;
    const struct client_run *turn = &chat->session->turn;
    struct error err = taking->failure;
    chat->input->hide(chat->input);
    live_end(&chat->live, taking->succeeded ? turn->result.answer : NULL);
    if (turn->result.has_edits && output_is_live(stderr))
        output_print(stderr, STYLE_PLAIN, "\n");
    if (!taking->succeeded || !announce_run(chat->call, turn, &(struct string_list){0}, &err) ||
        !finish_chat_turn(chat->call, chat->session->project, turn->run, &turn->result, &err))
        report_failure(chat, &err);
    if (turn->run->id)
        slash_detach(chat);
    else
        print_excerpt("Not sent:", chat->background.prompt);
    if (output_is_live(stderr))
        output_print(stderr, STYLE_PLAIN, "\n");
    text_replace(&chat->question, NULL);
    chat->is_busy = false;
}

/* What the turn did not take is the next turn's, unless it was an answer. */
static void take_back_input(struct chat *chat) {
    const struct error *failure = &chat->background.sending.failure;
    const char *text = json_get_text(chat->background.sent, "text");
    const char *question = json_get_text(chat->background.sent, "question");
    make_room(chat);
    if (text_equal(question, chat->question) && failure->code != ERROR_CONFLICT) {
        output_error(failure);
    } else if (text && (question || failure->code == ERROR_CANCELLED)) {
        print_excerpt("Not sent:", text);
    } else if (text) {
        put_first(&chat->waiting, text);
        chat->is_closed = true;
        print_excerpt("For the next turn:", text);
    }
}

static bool can_steer_with(const struct chat *chat, const char *text) {
    return !chat->is_closed && slash_kind_of(text) == SLASH_NONE;
}

static void send_input(struct chat *chat) {
    if (chat->answer) {
        background_send(&chat->background, STEAL(chat->answer));
    } else if (chat->has_events && !chat->question && chat->waiting.count > 0 &&
               can_steer_with(chat, chat->waiting.items[0])) {
        AUTO_FREE char *text = take_first(&chat->waiting);
        background_send(&chat->background, json_pack("{so}", "text", json_text(text)));
    }
}

static void follow_turn(struct chat *chat) {
    struct background *background = &chat->background;
    task_collect(&background->taking);
    show_mail(chat);
    if (background->taking.is_running)
        show_progress(chat);
    if (task_collect(&background->sending)) {
        if (!background->sending.succeeded)
            take_back_input(chat);
        else if (text_equal(json_get_text(background->sent, "question"), chat->question))
            text_replace(&chat->question, NULL);
    }
    if (!background->sending.is_running && (background->taking.is_running || chat->answer))
        send_input(chat);
    if (!background->sending.is_running && !background->taking.is_running)
        sum_up(chat);
}

/* Whoever stops the agent does not want it started again by what they typed before. */
static void drop_waiting(struct chat *chat) {
    make_room(chat);
    for (size_t i = 0; i < chat->waiting.count; i++)
        print_excerpt("Not sent:", chat->waiting.items[i]);
    string_list_free(&chat->waiting);
}

static bool interrupt(void *context) {
    struct chat *chat = context;
    if (!chat->is_busy)
        return false;
    drop_waiting(chat);
    text_replace(&chat->question, NULL);
    chat->is_interrupted = chat->is_closed = true;
    background_interrupt(&chat->background);
    return true;
}

static bool update(void *context) {
    struct chat *chat = context;
    if (chat->is_leaving && !chat->is_interrupted)
        interrupt(chat);
    if (chat->is_busy)
        follow_turn(chat);
    while (!chat->is_busy && !chat->is_leaving && chat->waiting.count > 0) {
        AUTO_FREE char *text = take_first(&chat->waiting);
        if (slash_kind_of(text) >= SLASH_BETWEEN_TURNS)
            run_slash(chat, text);
        else
            start_turn(chat, text);
    }
    if (chat->is_busy || !chat->is_leaving)
        return true;
    drop_waiting(chat);
    return false;
}

static bool is_asked(const struct chat *chat) {
    return chat->question && !chat->answer && !chat->background.sending.is_running;
}

static const char *give_prompt(void *context, bool is_typing) {
    struct chat *chat = context;
    const char *prompt = is_asked(chat) ? "? " : !chat->is_busy || is_typing ? "> " : NULL;
    live_keep_clear(&chat->live, prompt != NULL);
    return prompt;
}

static void enter(void *context, const char *text) {
    struct chat *chat = context;
    enum slash_kind kind = slash_kind_of(text);
    if (text_is_blank(text))
        return;
    if (kind == SLASH_AT_ONCE) {
        run_slash(chat, text);
    } else if (kind == SLASH_NONE && is_asked(chat)) {
        chat->answer =
            json_pack("{so so}", "question", json_text(chat->question), "text", json_text(text));
    } else {
        if (chat->is_busy && !can_steer_with(chat, text))
            output_print(stderr, STYLE_DIM, "  That waits for the end of this turn.\n");
        string_list_add(&chat->waiting, text);
    }
}

static void end(void *context, int signal_number) {
    struct chat *chat = context;
    /* The second time, it stops waiting for the turn. */
    if (chat->is_leaving)
        interrupt(chat);
    chat->is_leaving = true;
    if (signal_number)
        chat->exit_code = EXIT_BY_SIGNAL + signal_number;
}

static bool greet(struct chat *chat, struct error *err) {
    const struct session *session = chat->session;
    const struct run_record *last = session->conversation->last;
    AUTO_STRINGS struct string_list agents = {0};
    AUTO_RUN_FILES struct run_files files = {0};
    string_list_add(&agents, session->options.agent);
    if (!announce_run(chat->call, &session->turn, &agents, err) ||
        !run_inputs_check(&chat->inputs, &session->turn.host_info, session->turn.remote.host.name,
                          session->turn.agent, err) ||
        (last && !run_files_load(session->project, last, &files, err)))
        return false;
    if (files.prompt)
        print_excerpt("Going on after:", files.prompt);
    if (os_is_terminal(stdin))
        output_print(stderr, STYLE_DIM, "/help lists the commands, and Ctrl-D leaves.\n\n");
    return true;
}

static void take_leave(const struct chat *chat) {
    struct project *project = chat->session->project;
    struct error err;
    /* The commands have changed the history in processes of their own. */
    bool is_known = project_lock(project, &err);
    project_unlock(project);
    const struct run_record *last = chat->session->conversation->last;
    if (!is_known || !last)
        return;
    if (last->state == RUN_UNAPPLIED) {
        output_print(stderr, STYLE_BOLD, "Some edits are not applied yet.\n");
        finish_print_next_steps(stderr, project, last);
    }
    AUTO_FREE char *agent = one_line(last->agent);
    output_print(stderr, STYLE_DIM, "`guestroom chat %s --resume %.8s` goes on from here.\n", agent,
                 last->id);
}

static void chat_free(struct chat *chat) {
    session_release(&chat->session);
    background_free(&chat->background);
    run_inputs_free(&chat->inputs);
    string_list_free(&chat->waiting);
    json_decref(chat->answer);
    free(chat->question);
    free(chat->model);
    free(chat->effort);
}

static void converse(struct chat *chat) {
    const struct line_hooks hooks = {update, give_prompt,    enter, interrupt,
                                     end,    slash_complete, chat};
    AUTO_FREE char *history = path_join(chat->session->project->folder, "typed.json");
    chat->input = line_editor_open(&hooks, history);
    chat->input = chat->input ? chat->input : line_reader_open(&hooks);
    chat->background.session = chat->session;
    chat->background.input = chat->input;
    chat->input->run(chat->input);
    chat->input->close(chat->input);
}

static bool start(struct invocation *call, struct error *err) {
    AUTO_RUN_OPTIONS struct run_options read = {0};
    AUTO(chat_free) struct chat chat = {.call = call};
    struct watcher watcher = background_init(&chat.background);
    const char *prompt = invocation_operand(call, 1);
    if (!text_equal(prompt, "-") && !text_is_blank(prompt))
        string_list_add(&chat.waiting, prompt);
    if (!run_options_read(call, &read, err) || !inputs_read(call, &chat.inputs, err))
        return false;
    bool is_first = !read.project->history.latest;
    /* The next line of a script is no answer. */
    read.options.questions = os_is_terminal(stdin);
    if (!session_open(read.project, &read.options, watcher, &chat.session, err) ||
        !greet(&chat, err))
        return false;
    converse(&chat);
    take_leave(&chat);
    project_sweep_if_due(read.project->state, is_first);
    invocation_set_exit_code(call, chat.exit_code ? chat.exit_code
                                                  : chat.has_failed && !os_is_terminal(stdin));
    return true;
}

const struct command chat_command = {
    .name = "chat",
    .side = SIDE_PEER,
    .operands = "AGENT [PROMPT]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Talk with a host's agent about the project in this folder",
    .details = "Each message is a run. Your own changes are sent before it, and the agent stays "
               "alive on the host for the next. While it works, a message steers it and Ctrl-C "
               "interrupts it. Nothing is written to the project until /apply; /help lists the "
               "other commands. From a pipe, each line is a message.\n"
               "  guestroom chat claude\n"
               "  guestroom chat claude --continue",
    .flags = (const struct flag[]){{"apply", NULL,
                                    "Write each turn's edits into the project if it succeeds"},
                                   CONVERSATION_FLAGS,
                                   TURN_FLAGS,
                                   POLICY_FLAGS,
                                   HOST_FLAG,
                                   {0}},
    .choices = AGENT_CHOICES,
    .run = start,
};
