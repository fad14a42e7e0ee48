/* cli/peer/run.c: run. */
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/announce.h"
#include "cli/peer/attempts.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/inputs.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "cli/peer/settings.h"
#include "client/project_sweep.h"
#include "client/run/client_run.h"

static bool read_prompt(const char *operand, struct buffer *prompt, struct error *err) {
    if (!text_equal(operand, "-")) {
        buffer_add_text(prompt, operand);
    } else {
        if (os_is_terminal(stdin))
            output_print(stderr, STYLE_DIM, "Type the prompt, then press Enter and Ctrl-D.\n");
        if (!file_read_fd(STDIN_FILENO, "the prompt", 64 * MB, prompt, err))
            return false;
        /* PowerShell pipes text behind a byte order mark. Any other prompt stays byte for byte. */
        const char *start = buffer_text(prompt);
        if (text_starts_with(start, "\xEF\xBB\xBF") || text_starts_with(start, "\xFF\xFE"))
            utf8_normalize_file(prompt);
    }
    const char *text = buffer_text(prompt);
    if (strlen(text) != prompt->size || !utf8_is_valid(text, prompt->size))
        return error_set(err, ERROR_USAGE, "the prompt is not UTF-8 text; save it as that");
    return text[strspn(text, " \t\r\n")] != '\0' ||
           error_set(err, ERROR_USAGE, "the prompt is empty; say what the agent is to do");
}

static bool read_policy(const struct invocation *call, json_t *policy, struct error *err) {
    const char *timeout = invocation_value(call, "timeout");
    int64_t seconds = 0;
    if (timeout && !amount_parse(timeout, UNIT_SECONDS, &seconds, err)) {
        err->code = ERROR_USAGE;
        return error_prefix(err, "--timeout");
    }
    if (timeout)
        json_object_set_new(policy, "timeout", json_integer(seconds));
    if (invocation_has(call, "policy"))
        json_object_set_new(policy, "preset", json_text(invocation_value(call, "policy")));
    if (invocation_has(call, "require-kernel"))
        json_object_set_new(policy, "require", json_string("kernel"));
    return true;
}

static bool report_detached(const struct invocation *call, const struct client_run *client_run,
                            struct error *err) {
    const char *id = client_run->run->id;
    if (!invocation_has(call, "json")) {
        output_line("%s", id);
        if (output_is_live(stdout))
            output_print(stderr, STYLE_DIM, "`guestroom follow --run %.8s` returns to it.\n", id);
    }
    return finish_json(call, client_run->result.json, true, err);
}

static bool run_and_report(const struct invocation *call, struct project *project,
                           const struct string_list *agents,
                           const struct client_run_options *options, struct error *err) {
    AUTO_CLIENT_RUN struct client_run client_run = {0};
    struct live live = live_for(call);
    AUTO_JSON json_t *outputs = live.outputs;
    live.upload = &client_run.upload;
    if (!client_run_prepare(&client_run, project, options, live_watcher(&live), err) ||
        !announce_run(call, &client_run, agents, err))
        return false;
    bool warned = inputs_warn_if_unread();
    os_catch_interrupts();
    bool taken = client_run_execute(&client_run, err);
    live_end(&live, options->detaches ? NULL : client_run.result.answer);
    /* The command before the pipe may have been slow to print. */
    if (!warned)
        inputs_warn_if_unread();
    if (!taken)
        return false;
    announce_add_to_result(&client_run, outputs);
    return options->detaches ? report_detached(call, &client_run, err)
                             : finish_run(call, project, client_run.run, &client_run.result, err);
}

static bool check_flags(const struct invocation *call, struct error *err) {
    static const struct {
        const char *one, *other, *why;
    } clashes[] = {
        {"continue", "resume", "both choose the conversation"},
        {"fresh", "continue", "start a conversation and go on with one"},
        {"fresh", "resume", "start a conversation and go on with one"},
        {"detach", "apply", "can't both be done; `guestroom follow --apply` takes the edits later"},
        {"detach", "events", "can't both be done; `guestroom follow --events` streams them later"},
        {"check", "no-check", "say the opposite"},
    };
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        if (invocation_has(call, clashes[i].one) && invocation_has(call, clashes[i].other))
            return error_set(err, ERROR_USAGE, "give one of --%s and --%s, which %s",
                             clashes[i].one, clashes[i].other, clashes[i].why);
    const char *check = invocation_value(call, "check");
    return !check || (check[strspn(check, " \t\r\n")] && utf8_is_valid(check, strlen(check))) ||
           error_set(err, ERROR_USAGE, "--check takes a shell command, as in --check 'make test'");
}

/* To go on from a subfolder means the project around it, unless it has conversations of its own. */
static bool open_project(const struct invocation *call, struct project **out, struct error *err) {
    const char *state = invocation_state(call);
    const char *agent = invocation_operand(call, 0);
    bool continues = invocation_has(call, "continue");
    if (!continues && !invocation_has(call, "resume"))
        return project_open(state, PROJECT_HERE, report_notice, out, err);
    bool found = continues && agent && !agent_is_shell(agent) &&
                 project_open(state, PROJECT_WITH_AGENT_RUNS, report_notice, out, err);
    if (!found && !project_open(state, PROJECT_WITH_RUNS, report_notice, out, err))
        return err->code == ERROR_NOT_FOUND &&
               project_open(state, PROJECT_HERE, report_notice, out, err);
    AUTO_FREE char *here = os_real_path(".");
    if (!text_equal(here, (*out)->root))
        output_print(stderr, STYLE_DIM, "Going on in the project at %s\n", (*out)->root);
    return true;
}

static bool start(const struct invocation *call, struct error *err) {
    AUTO_STRINGS struct string_list includes = {0};
    AUTO_BUFFER struct buffer prompt = {0};
    AUTO_JSON json_t *policy = json_object();
    AUTO_PROJECT struct project *project = NULL;
    struct history_choice history;
    if (!check_flags(call, err) ||
        !history_choice_parse(invocation_value(call, "history"), &history, err))
        return false;
    invocation_values(call, "include", &includes);
    if (!open_project(call, &project, err))
        return false;
    AUTO_PROJECT_SETTINGS struct project_settings settings = {0};
    if (!settings_for_run(call, project, &settings, &history, err))
        return false;
    string_list_add_all(&includes, &settings.includes);
    if (invocation_has(call, "dry-run"))
        return announce_listing(call, project, &includes, err);
    if (!invocation_operand(call, 1))
        return error_set(err, ERROR_USAGE,
                         "too few arguments; the form is `guestroom run AGENT PROMPT`, and "
                         "`guestroom models` lists the agents");
    AUTO_RUN_INPUTS struct run_inputs inputs = {0};
    AUTO_STRINGS struct string_list agents = {0};
    if (!attempts_read(call, &agents, err) || !inputs_read(call, &inputs, err))
        return false;
    if (!read_prompt(invocation_operand(call, 1), &prompt, err) || !read_policy(call, policy, err))
        return false;
    bool is_first = !project->history.latest;
    const struct client_run_options options = {.host = invocation_value(call, "host"),
                                               .agent = agents.items[0],
                                               .prompt = buffer_text(&prompt),
                                               .model = invocation_value(call, "model"),
                                               .policy =
                                                   json_object_size(policy) > 0 ? policy : NULL,
                                               .includes = &includes,
                                               .inputs = &inputs,
                                               .history = history,
                                               .env = settings.env,
                                               .setup = settings.setup,
                                               .check = settings.check,
                                               .check_is_optional = !invocation_has(call, "check"),
                                               .detaches = invocation_has(call, "detach"),
                                               .resume = invocation_value(call, "resume"),
                                               .fresh = invocation_has(call, "fresh"),
                                               .continues = invocation_has(call, "continue")};
    bool done =
        (agents.count > 1 ? attempts_run : run_and_report)(call, project, &agents, &options, err);
    if (done)
        project_sweep_if_due(project->state, is_first);
    return done;
}

static bool run(struct invocation *call, struct error *err) {
    return start(call, err) || finish_events(call, err);
}

const struct command run_command = {
    .name = "run",
    .side = SIDE_PEER,
    .operands = "AGENT PROMPT",
    .most_operands = 2,
    .summary = "Have a host's agent work on the project in this folder",
    .details =
        "Sends what git would see, less what .guestroomignore names and less likely secrets. "
        "Later runs send only what changed. A PROMPT of - is read from standard input.\n"
        "The agent's text goes to standard output, and all else to standard error. Ctrl-C cancels "
        "the run and keeps its edits so far. Nothing is written to the project until you apply.\n"
        "  guestroom run claude \"Fix the failing test\"\n"
        "  guestroom run claude \"Now add a test for it\" --continue --apply\n"
        "Each run starts a conversation, unless it goes on with one, and conversations work side "
        "by "
        "side. Several agents, parted by commas, try the same prompt. With --apply, the smallest "
        "change that passed the check is then taken.\n"
        "  guestroom run claude,codex \"Fix it\" --attempts 2 --check \"make test\" --apply",
    .flags =
        (const struct flag[]){
            APPLY_FLAG,
            {"continue", NULL, "Go on with the last conversation, and with its unapplied edits"},
            {"resume", "RUN", "The same, for the conversation of this run"},
            {"detach", NULL, "Print the run's id and return, while the run goes on"},
            {"attempts", "N", "Have each agent try N times, all at once"},
            {"model", "MODEL", "The model to use; else the host's first"},
            {"effort", "LEVEL", "How hard the model thinks, such as low, medium or high"},
            {"attach", "FILE", "Give the agent an image, a log or a document; - is standard input"},
            {"verbose", NULL, "Show what the agent's tools print"},
            {"include", "PATH", "Send this even if it is ignored or held back; may be repeated"},
            {"history", "N|all|none", "Send N commits of each git branch, or all; remembered"},
            SETTINGS_FLAGS,
            {"dry-run", NULL, "List what would be sent and what stays home, and stop"},
            {"require-kernel", NULL, "Refuse a host whose isolation is soft"},
            {"policy", "PRESET", "Ask for a stricter preset, such as hardened or readonly"},
            {"timeout", "TIME", "Ask for a shorter time limit, such as 5m"},
            HOST_FLAG,
            EVENTS_FLAG,
            JSON_FLAG,
            {0}},
    .choices = "claude grok cursor devin cline antigravity codex gemini shell",
    .run = run,
};
