/* cli/peer/run.c: run. */
#include "base/file.h"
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
#include "cli/peer/run_options.h"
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
    return !text_is_blank(text) ||
           error_set(err, ERROR_USAGE, "the prompt is empty; say what the agent is to do");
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

static bool start(const struct invocation *call, struct error *err) {
    AUTO_RUN_OPTIONS struct run_options read = {0};
    if (!run_options_read(call, &read, err))
        return false;
    struct project *project = read.project;
    if (invocation_has(call, "dry-run"))
        return announce_listing(call, project, &read.includes, err);
    if (!invocation_operand(call, 1))
        return error_set(err, ERROR_USAGE,
                         "too few arguments; the form is `guestroom run AGENT PROMPT`, and "
                         "`guestroom models` lists the agents");
    AUTO_RUN_INPUTS struct run_inputs inputs = {0};
    AUTO_STRINGS struct string_list agents = {0};
    AUTO_BUFFER struct buffer prompt = {0};
    if (!attempts_read(call, &agents, err) || !inputs_read(call, &inputs, err) ||
        !read_prompt(invocation_operand(call, 1), &prompt, err))
        return false;
    bool is_first = !project->history.latest;
    struct client_run_options options = read.options;
    options.agent = agents.items[0];
    options.prompt = buffer_text(&prompt);
    options.inputs = &inputs;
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
            CONVERSATION_FLAGS,
            {"detach", NULL, "Print the run's id and return, while the run goes on"},
            {"attempts", "N", "Have each agent try N times, all at once"},
            TURN_FLAGS,
            {"dry-run", NULL, "List what would be sent and what stays home, and stop"},
            POLICY_FLAGS,
            HOST_FLAG,
            EVENTS_FLAG,
            JSON_FLAG,
            {0}},
    .choices = AGENT_CHOICES,
    .run = run,
};
