#include "cli/peer/run_options.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/report.h"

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
    return !check || (!text_is_blank(check) && utf8_is_valid(check, strlen(check))) ||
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
    if (!found &&
        !project_open_with_run(state, invocation_value(call, "resume"), report_notice, out, err))
        return err->code == ERROR_NOT_FOUND &&
               project_open(state, PROJECT_HERE, report_notice, out, err);
    AUTO_FREE char *here = os_real_path(".");
    if (!text_equal(here, (*out)->root))
        output_print(stderr, STYLE_DIM, "Going on in the project at %s\n", (*out)->root);
    return true;
}

bool run_options_read(const struct invocation *call, struct run_options *out, struct error *err) {
    struct history_choice history;
    out->policy = json_object();
    if (!check_flags(call, err) ||
        !history_choice_parse(invocation_value(call, "history"), &history, err) ||
        !read_policy(call, out->policy, err) ||
        !(out->project || open_project(call, &out->project, err)) ||
        !settings_for_run(call, out->project, &out->settings, &history, err))
        return false;
    invocation_values(call, "include", &out->includes);
    string_list_add_all(&out->includes, &out->settings.includes);
    out->options = (struct client_run_options){
        .host = invocation_value(call, "host"),
        .agent = invocation_operand(call, 0),
        .model = invocation_value(call, "model"),
        .policy = json_object_size(out->policy) > 0 ? out->policy : NULL,
        .includes = &out->includes,
        .history = history,
        .env = out->settings.env,
        .setup = out->settings.setup,
        .check = out->settings.check,
        .check_is_optional = !invocation_has(call, "check"),
        .detaches = invocation_has(call, "detach"),
        .resume = invocation_value(call, "resume"),
        .fresh = invocation_has(call, "fresh"),
        .continues = invocation_has(call, "continue")};
    return true;
}

void run_options_free(struct run_options *read) {
    project_release(&read->project);
    string_list_free(&read->includes);
    project_settings_free(&read->settings);
    json_decref(read->policy);
}
