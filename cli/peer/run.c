/* cli/peer/run.c: run. */
#include "base/file.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/commands.h"
#include "cli/peer/finish.h"
#include "cli/peer/inputs.h"
#include "cli/peer/isolation.h"
#include "cli/peer/live.h"
#include "cli/peer/report.h"
#include "cli/peer/settings.h"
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

static struct path_list list_kept(const struct survey *survey, bool ignored) {
    struct path_list list = {0};
    for (size_t i = 0; i < survey->kept_count; i++)
        if (survey->kept[i].ignored == ignored)
            path_list_add(&list, survey->kept[i].path, survey->kept[i].reason);
    return list;
}

static json_t *kept_to_json(const struct survey *survey, bool ignored) {
    AUTO_PATHS struct path_list kept = list_kept(survey, ignored);
    return report_json(&kept);
}

static void report_held_back(FILE *stream, const struct survey *survey) {
    AUTO_PATHS struct path_list held = list_kept(survey, false);
    report_list(stream, STYLE_WARN, "Held back (--include PATH sends one):", &held);
}

/* Once, and again whenever the list changes. */
static void report_newly_held_back(const struct project *project, const struct survey *survey) {
    AUTO_JSON json_t *held = kept_to_json(survey, false);
    AUTO_FREE char *text = json_to_text(held);
    if (project_is_news(project, "held-back", json_array_size(held) > 0 ? text : ""))
        report_held_back(stderr, survey);
}

static void report_unmatched(const struct survey *survey) {
    for (size_t i = 0; i < survey->unmatched_includes.count; i++)
        output_warning("--include %s matches nothing; give a path from the project's folder",
                       survey->unmatched_includes.items[i]);
}

static bool list_only(const struct invocation *call, const struct project *project,
                      const struct string_list *includes, struct error *err) {
    AUTO_SURVEY struct survey survey = {0};
    if (!survey_project(project, includes, &(struct mirror){0}, &survey, err))
        return false;
    const struct listing *to_send = &survey.to_send;
    report_unmatched(&survey);
    if (invocation_has(call, "json")) {
        json_t *files = json_array();
        for (size_t i = 0; i < to_send->count; i++)
            json_object_set_new(report_add(files, to_send->files[i].path), "bytes",
                                json_integer((json_int_t)to_send->files[i].stamp.size));
        AUTO_JSON json_t *report = json_pack(
            "{so sI so so}", "files", files, "bytes", (json_int_t)survey.bytes, "held_back",
            kept_to_json(&survey, false), "ignored", kept_to_json(&survey, true));
        return finish_json(call, report, true, err);
    }
    AUTO_PATHS struct path_list files = {0};
    AUTO_PATHS struct path_list ignored = list_kept(&survey, true);
    for (size_t i = 0; i < to_send->count; i++)
        path_list_add(&files, to_send->files[i].path, NULL);
    report_list(stdout, STYLE_BOLD, "Would send:", &files);
    report_list(stdout, STYLE_BOLD, "Ignored:", &ignored);
    report_held_back(stdout, &survey);
    output_line("%s, %s in all. Nothing was sent.", counted(survey.files, "file").text,
                amount_show((int64_t)survey.bytes, UNIT_BYTES).text);
    return true;
}

static bool announce(const struct invocation *call, const struct client_run *client_run,
                     struct error *err) {
    const char *host = client_run->remote.host.name;
    const struct isolation_info *isolation = &client_run->agent->isolation;
    if (invocation_has(call, "require-kernel") && !isolation_is_kernel(isolation))
        return error_set(err, ERROR_NO_JAIL,
                         "isolation on %s is soft, with no kernel jail, so nothing was sent; ask "
                         "its owner to run `guestroom doctor`, or leave out --require-kernel",
                         host);
    if (!invocation_has(call, "json")) {
        AUTO_FREE char *phrase = isolation_phrase(isolation);
        output_print(stderr, STYLE_BOLD, "%s on %s", client_run->agent->name, host);
        output_print(stderr, STYLE_DIM, ": %s", phrase);
        output_print(stderr, STYLE_PLAIN, "\n");
        report_newly_held_back(client_run->remote.project, &client_run->survey);
    }
    isolation_warn_if_soft(isolation, host);
    report_unmatched(&client_run->survey);
    return true;
}

static bool run_and_report(const struct invocation *call, struct project *project,
                           const struct client_run_options *options, struct error *err) {
    AUTO_CLIENT_RUN struct client_run client_run = {0};
    struct live live = {.silent = invocation_has(call, "json"), .upload = &client_run.upload};
    AUTO_JSON json_t *outputs = live.outputs = options->inputs->verbose ? json_array() : NULL;
    if (!client_run_prepare(&client_run, project, options, live_watcher(&live), err) ||
        !announce(call, &client_run, err))
        return false;
    bool warned = inputs_warn_if_unread();
    os_catch_interrupts();
    bool taken = client_run_execute(&client_run, err);
    live_end(&live, client_run.result.answer);
    /* The command before the pipe may have been slow to print. */
    if (!warned)
        inputs_warn_if_unread();
    if (!taken)
        return false;

    const struct sync *sent = &client_run.upload;
    json_object_set_new(client_run.result.json, "held_back",
                        kept_to_json(&client_run.survey, false));
    json_object_set_new(client_run.result.json, "sent",
                        json_pack("{sI sI sI}", "files", (json_int_t)sent->files, "deleted",
                                  (json_int_t)sent->deleted, "bytes", (json_int_t)sent->bytes));
    if (outputs)
        json_object_set(client_run.result.json, "outputs", outputs);
    return finish_run(call, project, client_run.run, &client_run.result, err);
}

static bool run(struct invocation *call, struct error *err) {
    AUTO_STRINGS struct string_list includes = {0};
    AUTO_BUFFER struct buffer prompt = {0};
    AUTO_JSON json_t *policy = json_object();
    AUTO_PROJECT struct project *project = NULL;
    struct history_choice history;
    if (!history_choice_parse(invocation_value(call, "history"), &history, err))
        return false;
    invocation_values(call, "include", &includes);
    if (!project_open(invocation_state(call), PROJECT_HERE, report_notice, &project, err))
        return false;
    AUTO_PROJECT_SETTINGS struct project_settings settings = {0};
    if (!settings_for_run(call, project, &settings, &history, err))
        return false;
    string_list_add_all(&includes, &settings.includes);
    if (invocation_has(call, "dry-run"))
        return list_only(call, project, &includes, err);
    if (!invocation_operand(call, 1))
        return error_set(err, ERROR_USAGE,
                         "too few arguments; the form is `guestroom run AGENT PROMPT`, and "
                         "`guestroom models` lists the agents");
    AUTO_RUN_INPUTS struct run_inputs inputs = {0};
    if (!inputs_read(call, &inputs, err))
        return false;
    if (!read_prompt(invocation_operand(call, 1), &prompt, err) || !read_policy(call, policy, err))
        return false;
    const struct client_run_options options = {.host = invocation_value(call, "host"),
                                               .agent = invocation_operand(call, 0),
                                               .prompt = buffer_text(&prompt),
                                               .model = invocation_value(call, "model"),
                                               .policy =
                                                   json_object_size(policy) > 0 ? policy : NULL,
                                               .includes = &includes,
                                               .inputs = &inputs,
                                               .history = history,
                                               .env = settings.env,
                                               .setup = settings.setup,
                                               .fresh = invocation_has(call, "fresh"),
                                               .continues = invocation_has(call, "continue")};
    return run_and_report(call, project, &options, err);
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
        "  guestroom run claude \"Now add a test for it\" --continue --apply",
    .flags =
        (const struct flag[]){
            APPLY_FLAG,
            {"continue", NULL, "Go on with the last conversation, and with its unapplied edits"},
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
            JSON_FLAG,
            {0}},
    .choices = "claude grok cursor devin cline antigravity codex gemini shell",
    .run = run,
};
