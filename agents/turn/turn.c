#include "agents/turn/turn.h"

#include "agents/dialects/agent_output.h"
#include "agents/install/program.h"
#include "agents/live/protocols.h"
#include "agents/turn/agent_prompt.h"
#include "agents/turn/conversation.h"
#include "agents/turn/inside.h"
#include "agents/turn/instructions.h"
#include "agents/turn/login.h"
#include "agents/turn/project_guard.h"
#include "agents/turn/recipe.h"
#include "agents/turn/session_files.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"

enum { LARGEST_REPORT = 16 * MB };

struct turn {
    struct turn_spec spec;
    struct launch launch;
    struct string_list hosts;
    struct string_list secrets;
    struct hooks hooks;
    struct conversation conversation;
    struct login *login;
    struct output output;
    struct dialogue *dialogue;
    /* The steering messages of this turn, for its record. */
    struct buffer steering;
    char *answer;
};

static bool asks_version(const struct turn *turn) {
    return turn->spec.prompt == NULL;
}

static struct turn *turn_new(const struct turn_spec *spec) {
    const struct agent *agent = spec->agent;
    struct turn *turn = memory_alloc(sizeof *turn);
    turn->spec = *spec;
    turn->hooks = (struct hooks){.project = spec->project, .aside = spec->aside};
    turn->conversation = (struct conversation){
        /* A script between two turns of a model leaves their conversation as it is. */
        .folder = agent->info.needs_model ? spec->conversation : NULL,
        .agent = agent,
        .home = spec->home,
        .project = spec->view->project,
    };
    turn->output = output_start(
        asks_version(turn) ? &dialect_text : agent->dialect,
        transcript_start(&turn->secrets, spec->view->project, spec->emit, spec->context));
    turn->output.transcript.verbose = spec->inputs.verbose;
    secrets_add(&turn->secrets, spec->share->key);
    return turn;
}

static bool add_program(struct turn *turn, struct error *err) {
    const struct turn_spec *spec = &turn->spec;
    if (!program_resolve(spec->agent, spec->share->path, &turn->launch, err))
        return false;
    AUTO_STRINGS struct string_list folders = {0};
    json_get_strings(spec->agent->program, "unpacks_to", &folders);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_DIR struct dir *made = inside_open(spec->home, folders.items[i], MISSING_IS_MADE);
        if (!made)
            return error_system(err, "cannot make the agent's %s", folders.items[i]);
        string_list_adopt(&turn->launch.programs, path_join(spec->view->home, folders.items[i]));
    }
    return true;
}

static void ask_version(struct turn *turn) {
    const json_t *program = turn->spec.agent->program;
    json_get_strings(program, "version_arguments", &turn->launch.arguments);
    if (!json_object_get(program, "version_arguments"))
        string_list_add(&turn->launch.arguments, "--version");
}

static bool add_access(struct turn *turn, struct error *err) {
    const struct turn_spec *spec = &turn->spec;
    const struct agent *agent = spec->agent;
    const json_t *access = spec->share->login ? agent->login : agent->key;
    if (!access && agent->info.needs_model)
        return error_set(err, ERROR_AGENT_UNAVAILABLE,
                         "the descriptor of %s has changed; the host must share it again",
                         agent->name);
    json_get_strings(access, "hosts", &turn->hosts);
    AUTO_STRINGS struct string_list variables = {0};
    json_get_strings(access, "variables", &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const char *value = os_env(variables.items[i]);
        if (value)
            string_list_format(&turn->launch.environment, "%s=%s", variables.items[i], value);
    }
    return !spec->share->login || !access ||
           login_lend(agent, spec->state, spec->home, &turn->secrets, &turn->login, err);
}

/* All but the session and the instructions. */
static struct situation situation_of(const struct turn_spec *spec, const char *command) {
    return (struct situation){
        .policy = spec->policy,
        .key = spec->share->key != NULL,
        .login = spec->share->login,
        .model = spec->model != NULL,
        .command = command != NULL,
        .attachments = spec->inputs.attachments.count > 0,
        .images = attachments_any_image(&spec->inputs.attachments) != NULL,
        .effort = spec->inputs.effort != NULL,
        .effort_level = spec->inputs.effort,
        .live = spec->live,
        .questions = spec->live && spec->questions,
    };
}

static const struct protocol *protocol_of(const struct agent *agent) {
    return protocol_find(json_get_text(agent->live, "protocol"));
}

/* A single turn gains nothing from a protocol that can't steer it. */
bool turn_may_be_live(const struct turn_spec *spec) {
    const struct protocol *protocol = protocol_of(spec->agent);
    if (!protocol || (!protocol->steer && !spec->stays))
        return false;
    AUTO_FREE char *command = agent_prompt_find_command(spec);
    const struct situation situation = situation_of(spec, command);
    const char *unless = json_get_text(spec->agent->live, "unless");
    return condition_holds(json_get_text(spec->agent->live, "when"), &situation) &&
           !(unless && condition_holds(unless, &situation));
}

static void open_dialogue(struct turn *turn, json_t *prompt) {
    const struct turn_spec *spec = &turn->spec;
    const bool *on = spec->policy->on;
    const struct dialogue_spec wanted = {protocol_of(spec->agent), turn->conversation.session,
                                         spec->model, spec->inputs.effort,
                                         .peer_may_permit = on[CONTROL_SHELL] || on[CONTROL_JAIL]};
    turn->dialogue = dialogue_new(&wanted, &turn->output.transcript);
    turn->output.dialect = &dialect_dialogue;
    dialogue_prompt(turn->dialogue, prompt);
    buffer_free(&turn->launch.input);
    turn->launch.input_stays_open = true;
}

static void copy_to_home(struct turn *turn, const struct situation *situation) {
    const struct turn_spec *spec = &turn->spec;
    AUTO_STRINGS struct string_list folders = {0};
    recipe_copies(spec->agent->launch, situation, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        AUTO_FREE char *source = inside_resolve(spec->project, folder);
        AUTO_DIR struct dir *from =
            source ? inside_open(spec->project, source, MISSING_FAILS) : NULL;
        if (!from)
            continue;
        AUTO_DIR struct dir *to = inside_open_parent(spec->home, folder, MISSING_IS_MADE);
        if (!to || !session_files_copy(from, to, path_name(folder)))
            transcript_notice(&turn->output.transcript,
                              "The project's %s could not be copied whole for the agent.", folder);
    }
}

static bool follow_recipe(struct turn *turn, struct error *err) {
    const struct turn_spec *spec = &turn->spec;
    AUTO_STRINGS struct string_list names = {0};
    json_get_strings(spec->agent->descriptor, "instructions", &names);
    AUTO_FREE char *instructions = instructions_read(spec->project, &names);
    AUTO_AGENT_PROMPT struct agent_prompt prompt = {0};
    if (!agent_prompt_compose(spec, &turn->conversation, &prompt, err))
        return false;
    const char *command = prompt.command;
    AUTO_FREE char *images = attachments_image_paths(&spec->inputs.attachments, prompt.attached);
    AUTO_FREE char *blocks = *images && !spec->live ? json_to_text(prompt.blocks) : NULL;
    bool brokered = spec->share->api != API_NONE;

    struct situation situation = situation_of(spec, command);
    situation.session = turn->conversation.session != NULL;
    situation.instructions = instructions != NULL;
    /* A later turn may bring some. */
    AUTO_DIR struct dir *for_later =
        spec->live && spec->stays ? inside_open(spec->home, ATTACHMENTS_FOLDER, MISSING_IS_MADE)
                                  : NULL;
    situation.attachments |= for_later != NULL;
    const struct template_values values = {{
        [PLACEHOLDER_PROJECT] = spec->view->project,
        [PLACEHOLDER_HOME] = spec->view->home,
        [PLACEHOLDER_GATEWAY] = spec->view->gateway_url,
        [PLACEHOLDER_KEY] = brokered ? spec->gateway_key : spec->share->key,
        [PLACEHOLDER_MODEL] = spec->model,
        [PLACEHOLDER_SESSION] = turn->conversation.session,
        [PLACEHOLDER_PROMPT] = prompt.text,
        [PLACEHOLDER_INSTRUCTIONS] = instructions,
        [PLACEHOLDER_EFFORT] = spec->inputs.effort,
        [PLACEHOLDER_ATTACHMENTS] = prompt.attached,
        [PLACEHOLDER_IMAGES] = images,
        [PLACEHOLDER_CONTENT_BLOCKS] = blocks,
        [PLACEHOLDER_COMMAND] = command,
        [PLACEHOLDER_COMMAND_TEXT] = command ? prompt.text + strlen(command) : NULL,
    }};
    copy_to_home(turn, &situation);
    if (!recipe_follow(spec->agent->launch, &situation, values, spec->home, &turn->launch, err))
        return false;
    if (spec->live)
        open_dialogue(turn, json_incref(prompt.blocks));
    return true;
}

static bool guard_project(struct turn *turn, struct error *err) {
    return project_guard(turn->spec.agent, turn->spec.policy, &turn->hooks,
                         &turn->output.transcript, err);
}

static bool prepare(struct turn *turn, struct error *err) {
    const struct turn_spec *spec = &turn->spec;
    if (!add_program(turn, err))
        return false;
    if (asks_version(turn)) {
        ask_version(turn);
        return true;
    }
    if (!agent_check_policy(spec->agent, spec->policy, err) ||
        (spec->model && !agent_check_model(spec->model, err)) || !add_access(turn, err) ||
        !conversation_open(&turn->conversation, err) || !follow_recipe(turn, err))
        return false;
    /* Agents run git unasked, and a repository's config can name commands, here or by include. */
    if (!spec->policy->on[CONTROL_SHELL])
        string_list_format(&turn->launch.environment, "GIT_DIR=%s/no-repository", spec->view->home);
    return guard_project(turn, err);
}

bool turn_begin(const struct turn_spec *spec, struct turn **out, struct error *err) {
    struct turn *turn = turn_new(spec);
    if (!prepare(turn, err)) {
        turn_free(turn);
        return false;
    }
    *out = turn;
    return true;
}

bool turn_begin_next(struct turn *turn, const struct turn_spec *spec, struct error *err) {
    turn->spec.prompt = spec->prompt;
    turn->spec.inputs = spec->inputs;
    turn_keep_conversation_in(turn, spec->conversation);
    output_restart(&turn->output, spec->emit, spec->context);
    turn->output.transcript.verbose = spec->inputs.verbose;
    buffer_free(&turn->steering);
    free(STEAL(turn->answer));
    turn_tick(turn);
    AUTO_AGENT_PROMPT struct agent_prompt prompt = {0};
    if (!agent_prompt_compose(&turn->spec, NULL, &prompt, err))
        return false;
    dialogue_prompt(turn->dialogue, STEAL(prompt.blocks));
    return guard_project(turn, err);
}

void turn_keep_conversation_in(struct turn *turn, const char *folder) {
    turn->conversation.folder = folder;
}

struct dialogue *turn_dialogue(const struct turn *turn) {
    return turn->dialogue;
}

void turn_steer(struct turn *turn, const char *text) {
    AUTO_FREE char *plain = agent_prompt_as_plain_text(turn->spec.agent, text);
    buffer_format(&turn->steering, "\n\n%s", text);
    dialogue_steer(turn->dialogue, json_pack("[{ss so}]", "type", "text", "text", json_text(plain)),
                   text);
}

const struct launch *turn_launch(const struct turn *turn) {
    return &turn->launch;
}

const struct string_list *turn_hosts(const struct turn *turn) {
    return &turn->hosts;
}

const struct string_list *turn_secrets(const struct turn *turn) {
    return &turn->secrets;
}

void turn_tick(struct turn *turn) {
    struct error retried_later;
    login_sync(turn->login, &retried_later);
}

/* Each looks at the login first, since the bytes may hold a token that is a moment old. */

void turn_read_output(struct turn *turn, const char *bytes, size_t size) {
    turn_tick(turn);
    output_read(&turn->output, bytes, size);
}

void turn_read_errors(struct turn *turn, const char *bytes, size_t size) {
    turn_tick(turn);
    output_read_errors(&turn->output, bytes, size);
}

bool turn_is_over(const struct turn *turn) {
    const struct transcript *transcript = &turn->output.transcript;
    if (asks_version(turn))
        return transcript->active;
    return transcript->verdict != VERDICT_NONE && !transcript_awaits_tasks(transcript);
}

static void report_displaced(void *context, const char *path, const char *new_path) {
    struct turn *turn = context;
    AUTO_FREE char *id = text_format("hidden:%s", path);
    AUTO_FREE char *detail = text_format(
        "%s stays as it was, since the agent did not see it whole; the agent's version is %s", path,
        new_path);
    AUTO_JSON json_t *input = json_text(detail);
    transcript_tool(&turn->output.transcript, (struct tool_call){id, "write", .input = input},
                    TOOL_DENIED);
}

static void read_report(struct turn *turn) {
    const char *name = turn->output.dialect->report;
    AUTO_BUFFER struct buffer report = {0};
    if (name && inside_read(turn->spec.home, name, LARGEST_REPORT, &report))
        output_read_report(&turn->output, &report);
}

/* A turn in which nothing happened is not worth telling the next agent of. */
static bool keep_conversation(struct turn *turn, bool succeeded, struct error *err) {
    const struct transcript *transcript = &turn->output.transcript;
    if (asks_version(turn) || (!succeeded && !transcript->active))
        return true;
    AUTO_FREE char *answer =
        text_format("%s%s", turn->answer, succeeded ? "" : "\n[This turn was cut short.]");
    AUTO_FREE char *asked = text_format("%s%s", turn->spec.prompt, buffer_text(&turn->steering));
    return conversation_add(&turn->conversation, asked, answer, transcript->session, err);
}

struct turn_outcome turn_end(struct turn *turn, int exit_code) {
    struct turn_outcome outcome = {0};
    turn_tick(turn);
    read_report(turn);
    if (asks_version(turn) && exit_code < 0 && turn_is_over(turn))
        exit_code = 0;
    turn->answer =
        output_finish(&turn->output, turn->spec.agent->info.title, exit_code, &outcome.failure);
    if (asks_version(turn))
        text_trim(turn->answer);

    /* Each is tried whatever became of the others. */
    struct error trouble;
    if (!keep_conversation(turn, outcome.failure.code == ERROR_NONE, &trouble))
        outcome.failure = trouble;
    if (!login_sync(turn->login, &trouble))
        outcome.failure = trouble;
    if (!hooks_restore(&turn->hooks, report_displaced, turn, &trouble))
        outcome.failure = trouble;

    const struct transcript *transcript = &turn->output.transcript;
    outcome.answer = turn->answer;
    outcome.model = transcript->model ? transcript->model : turn->spec.model;
    outcome.usage = transcript->usage;
    return outcome;
}

void turn_free(struct turn *turn) {
    if (!turn)
        return;
    struct error ignored;
    hooks_restore(&turn->hooks, NULL, NULL, &ignored);
    launch_free(&turn->launch);
    string_list_free(&turn->hosts);
    string_list_free(&turn->secrets);
    conversation_free(&turn->conversation);
    login_free(turn->login);
    dialogue_free(turn->dialogue);
    output_free(&turn->output);
    buffer_free(&turn->steering);
    free(turn->answer);
    free(turn);
}
