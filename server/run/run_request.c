#include "server/run/run_request.h"

#include "agents/agent.h"
#include "agents/turn/conversation.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/peer_variables.h"
#include "transfer/tree/outside_rules.h"

static bool set_agent(struct run_request *asked, const char *value, struct error *err) {
    (void)err;
    asked->agent = text_lower(text_trim(text_copy(value)));
    return true;
}

static bool set_prompt(struct run_request *asked, const char *value, struct error *err) {
    (void)err;
    asked->prompt = text_copy(value);
    return true;
}

static bool set_model(struct run_request *asked, const char *value, struct error *err) {
    AUTO_FREE char *model = text_trim(text_copy(value));
    asked->model = *model ? STEAL(model) : NULL;
    return !asked->model || agent_check_model(asked->model, err);
}

static bool set_effort(struct run_request *asked, const char *value, struct error *err) {
    (void)err;
    AUTO_FREE char *effort = text_trim(text_copy(value));
    asked->inputs.effort = *effort ? STEAL(effort) : NULL;
    return true;
}

static bool set_verbose(struct run_request *asked, const char *value, struct error *err) {
    return switch_parse(value, &asked->inputs.verbose, err);
}

static bool set_policy(struct run_request *asked, const char *value, struct error *err) {
    return *value == '\0' ||
           json_parse_object(value, strlen(value), "the value", &asked->policy, err);
}

static bool set_ignore_rules(struct run_request *asked, const char *value, struct error *err) {
    AUTO_JSON json_t *rules = NULL;
    asked->ignore_rules = text_copy(value);
    return json_parse_object(value, strlen(value), "the value", &rules, err) &&
           outside_rules_check(rules, err);
}

static bool set_env(struct run_request *asked, const char *value, struct error *err) {
    /* The parser's own message would quote a value. */
    asked->env = json_parse(value, strlen(value));
    return json_is_object(asked->env)
               ? peer_variables_check(asked->env, err)
               : error_set(err, ERROR_BAD_REQUEST, "it must be a JSON object of names and values");
}

static bool set_command(char **command, const char *value, struct error *err) {
    *command = *value ? text_copy(value) : NULL;
    return strlen(value) <= 16 * KB ||
           error_set(err, ERROR_BAD_REQUEST, "it is over 16 KB; put it in a script of the project");
}

static bool set_setup(struct run_request *asked, const char *value, struct error *err) {
    return set_command(&asked->setup, value, err);
}

static bool set_check(struct run_request *asked, const char *value, struct error *err) {
    return set_command(&asked->check, value, err);
}

static bool set_transcript(struct run_request *asked, const char *value, struct error *err) {
    return conversation_parse(value, &asked->transcript, err);
}

static bool set_setup_inputs(struct run_request *asked, const char *value, struct error *err) {
    if (strlen(value) > 64 * KB)
        return error_set(err, ERROR_BAD_REQUEST, "it is over 64 KB; name fewer files");
    return json_parse_object(value, strlen(value), "the value", &asked->setup_inputs, err);
}

static bool set_keep_home(struct run_request *asked, const char *value, struct error *err) {
    return switch_parse(value, &asked->keep_home, err);
}

static bool set_live(struct run_request *asked, const char *value, struct error *err) {
    return switch_parse(value, &asked->live, err);
}

static bool set_questions(struct run_request *asked, const char *value, struct error *err) {
    return switch_parse(value, &asked->questions, err);
}

static bool set_workspace(struct run_request *asked, const char *value, struct error *err) {
    (void)err;
    asked->workspace = text_trim(text_copy(value));
    return true;
}

static bool set_version(struct run_request *asked, const char *value, struct error *err) {
    return amount_parse(value, UNIT_COUNT, &asked->workspace_version, err);
}

static bool set_continue(struct run_request *asked, const char *value, struct error *err) {
    bool goes_on = true;
    if (!switch_parse(value, &goes_on, err))
        return false;
    asked->new_conversation = !goes_on;
    return true;
}

static bool set_git(struct run_request *asked, const char *value, struct error *err) {
    return git_request_parse(value, &asked->git, err);
}

static const struct field {
    const char *name;
    bool (*set)(struct run_request *asked, const char *value, struct error *err);
    bool only_text;
} fields[] = {
    {"agent", set_agent, true},
    {"prompt", set_prompt, true},
    {"model", set_model, true},
    {"effort", set_effort, true},
    {"verbose", set_verbose, false},
    {"policy", set_policy, false},
    {"workspace", set_workspace, true},
    {"workspace_version", set_version, false},
    {"continue", set_continue, false},
    {"ignore_rules", set_ignore_rules, false},
    {"git", set_git, false},
    {"env", set_env, false},
    {"keep_home", set_keep_home, false},
    {"live", set_live, false},
    {"questions", set_questions, false},
    {"setup", set_setup, true},
    {"setup_inputs", set_setup_inputs, false},
    {"check", set_check, true},
    {"transcript", set_transcript, false},
};

static bool find_field(const char *name, const struct field **out, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (text_equal(fields[i].name, name)) {
            *out = &fields[i];
            return true;
        }
    if (text_equal(name, "project"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "a project can't be sent in JSON; send a multipart form, or a workspace");
    if (text_starts_with(name, "attach"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "a form has a field \"attachment\" for each file, and JSON has one list, "
                         "\"attachments\"");
    /* A misspelt "policy" must not give a looser run than was meant. */
    return error_set(err, ERROR_BAD_REQUEST,
                     "a run has no field \"%.100s\"; it has agent, prompt, project or workspace, "
                     "model and policy",
                     name);
}

bool run_request_set(struct run_request *asked, const char *name, const char *value, size_t size,
                     struct error *err) {
    const struct field *field = NULL;
    if (!find_field(name, &field, err))
        return false;
    unsigned bit = 1U << (field - fields);
    if (asked->given & bit)
        return error_set(err, ERROR_BAD_REQUEST, "the field \"%s\" is given twice", name);
    asked->given |= bit;
    if (memchr(value, '\0', size))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the field \"%s\" holds a NUL byte; send it as UTF-8 text", name);
    AUTO_FREE char *text = text_copy_part(value, size);
    if (field->set(asked, text, err))
        return true;
    err->code = ERROR_BAD_REQUEST;
    return error_prefix(err, "%s", name);
}

bool run_request_set_all(struct run_request *asked, const json_t *all, struct error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)all, name, value) {
        const struct field *field = NULL;
        if (!find_field(name, &field, err))
            return false;
        if (json_is_null(value))
            continue;
        if (field->only_text && !json_is_string(value))
            return error_set(err, ERROR_BAD_REQUEST, "the field \"%s\" must be a string", name);
        AUTO_FREE char *written = json_is_string(value) ? NULL : json_to_text(value);
        const char *text = written ? written : json_string_value(value);
        if (!run_request_set(asked, name, text, strlen(text), err))
            return false;
    }
    return true;
}

bool run_request_check_prompt_size(size_t size, const struct limits *limits, struct error *err) {
    return !limit_exceeded(limits->prompt_bytes, size) ||
           error_set(err, ERROR_TOO_LARGE,
                     "the prompt is over this host's limit of %s; put long text in a file of the "
                     "project",
                     amount_show(limits->prompt_bytes, UNIT_BYTES).text);
}

bool run_request_check(const struct run_request *asked, bool has_project,
                       const struct limits *limits, struct error *err) {
    if (text_is_empty(asked->agent))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the field \"agent\" is missing; GET /v1/host lists the agents");
    if (text_is_empty(asked->prompt))
        return error_set(err, ERROR_BAD_REQUEST, "the field \"prompt\" is missing or empty");
    if (!has_project && !asked->workspace)
        return error_set(err, ERROR_BAD_REQUEST,
                         "the field \"project\" is missing; send an archive, or name a workspace");
    if (has_project && asked->workspace)
        return error_set(err, ERROR_BAD_REQUEST, "send \"project\" or \"workspace\", not both");
    return run_request_check_prompt_size(strlen(asked->prompt), limits, err);
}

void run_request_free(struct run_request *asked) {
    free(asked->agent);
    free(asked->prompt);
    free(asked->model);
    turn_inputs_free(&asked->inputs);
    free(asked->ignore_rules);
    json_decref(asked->env);
    free(asked->setup);
    json_decref(asked->setup_inputs);
    free(asked->check);
    json_decref(asked->transcript);
    free(asked->workspace);
    json_decref(asked->policy);
    *asked = (struct run_request){0};
}
