#include "server/run/execution/execution_internal.h"

#include "agents/turn/agent_files.h"
#include "agents/turn/inside.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "server/run/access.h"
#include "server/run/folders.h"

enum { STOPPED = -1 };

static bool admit_call(void *context, struct call_plan *plan, struct error *err) {
    const struct execution_spec *spec = ((struct execution *)context)->spec;
    /* An agent that is to be kept runs on for a moment after it is cancelled. */
    if (!stop_signal_check(spec->stop, err))
        return false;
    if (call_account_admit(&spec->watcher.account, plan, err))
        return true;
    /* Where the quota could not be read, only this call fails, and the agent may repeat it. */
    if (!access_is_unknown(err) && err->code != ERROR_CANCELLED)
        stop_signal_raise(spec->stop, err);
    return false;
}

static void on_usage(void *context, const struct call_plan *plan, const char *model,
                     struct usage usage) {
    struct execution *execution = context;
    if (model && !usage_is_zero(usage))
        model_tally_add(&execution->handover->models, model, usage_tokens(usage));
    call_account_used(&execution->spec->watcher.account, plan, model, usage);
}

static void on_call_end(void *context, struct call_plan *plan) {
    call_account_ended(&((struct execution *)context)->spec->watcher.account, plan);
}

static void on_blocked(void *context, const char *target, const char *reason) {
    const struct execution_watcher *watcher = &((struct execution *)context)->spec->watcher;
    watcher->blocked(watcher->context, target, reason);
}

static void on_doomed(void *context, const struct error *cause) {
    stop_signal_raise(((struct execution *)context)->spec->stop, cause);
}

static bool make_jail(struct execution *execution, struct error *err) {
    const struct execution_spec *spec = execution->spec;
    execution->jail_spec = (struct jail_spec){
        .policy = &spec->terms->policy,
        .limits = &spec->terms->limits,
        .state = spec->state,
        .project = execution->project,
        .home = execution->home,
        .scratch = execution->scratch,
        .gateway_key = execution->key,
        .discards_writes = spec->discards_writes,
    };
    return folder_make(execution->home, err) && folder_make(execution->scratch, err) &&
           folder_make(execution->aside, err) &&
           jail_create(&execution->jail_spec, &execution->jail, err);
}

static struct turn_spec describe_turn(const struct execution *execution) {
    const struct execution_spec *spec = execution->spec;
    return (struct turn_spec){
        .agent = spec->terms->agent,
        .share = &spec->terms->share,
        .policy = &spec->terms->policy,
        .prompt = spec->prompt,
        .inputs = spec->inputs,
        .model = spec->terms->model,
        .view = jail_view(execution->jail),
        .gateway_key = execution->key,
        .live = spec->live.speaks,
        .stays = spec->live.kept != NULL,
        .questions = spec->live.questions,
        .state = spec->state,
        .project = execution->project,
        .home = execution->home,
        .aside = execution->aside,
        .conversation = spec->conversation,
        .emit = spec->watcher.event,
        .context = spec->watcher.context,
    };
}

static void add_peers_part(const struct execution *execution, struct launch *launch) {
    AUTO_STRINGS struct string_list own = launch->environment;
    launch->environment = (struct string_list){0};
    if (execution->spec->variables)
        string_list_add_all(&launch->environment, execution->spec->variables);
    string_list_add_all(&launch->environment, &own);
    /* Where installers put programs. */
    static const char *const folders[] = {".local/bin", ".cargo/bin", "go/bin", NULL};
    for (const char *const *folder = folders; *folder; folder++) {
        AUTO_DIR struct dir *found = inside_open(execution->home, *folder, MISSING_FAILS);
        if (found)
            string_list_adopt(&launch->search_first,
                              path_join(jail_view(execution->jail)->home, *folder));
    }
}

static bool start_agent(struct execution *execution, struct error *err) {
    const struct execution_spec *spec = execution->spec;
    if (!make_jail(execution, err))
        return false;
    const struct turn_spec turn = describe_turn(execution);
    if (!turn_begin(&turn, &execution->turn, err) || !stop_signal_check(spec->stop, err))
        return false;
    AUTO_LAUNCH struct launch launch = launch_copy(turn_launch(execution->turn));
    if (spec->commands) {
        string_list_add(&launch.readable, spec->commands);
        string_list_add(&launch.search_first, spec->commands);
    }
    add_peers_part(execution, &launch);
    return jail_start(execution->jail, &launch, &execution->listener, err);
}

static bool wake_agent(struct execution *execution, struct error *err) {
    const struct turn_spec turn = describe_turn(execution);
    execution->printed = 0;
    if (!turn_begin_next(execution->turn, &turn, err))
        return false;
    jail_thaw(execution->jail);
    return true;
}

static void announce_start(const struct execution *execution) {
    const struct execution_spec *spec = execution->spec;
    struct jail_facts jail = jail_describe(execution->jail);
    struct agent_facts agent = agent_facts(spec->terms->agent, &spec->terms->share);
    struct isolation isolation = isolation_assess(&spec->terms->policy, &jail, &agent);
    spec->watcher.started(spec->watcher.context, &isolation, jail_view(execution->jail)->project);
}

/* Each turn has a gateway of its own, so no call outlasts its run or is billed to another. */
static bool open_gateway(struct execution *execution, struct error *err) {
    const struct run_terms *terms = execution->spec->terms;
    os_socket jail_listener = execution->listener;
    execution->listener = NO_SOCKET;
    execution->gateway_spec = (struct gateway_spec){
        .share = &terms->share,
        .policy = &terms->policy,
        .limits = &terms->limits,
        .agent_hosts = turn_hosts(execution->turn),
        .key = execution->key,
        .calls = &execution->handover->calls,
        .listener_is_private = jail_view(execution->jail)->has_own_loopback,
        .listener = {on_blocked, on_doomed, execution},
        .account = {admit_call, on_usage, on_call_end, execution},
    };
    return gateway_open(&execution->gateway_spec, jail_listener, &execution->gateway, err);
}

static void judge(struct execution *execution, int exit_code, struct execution_outcome *outcome) {
    const struct execution_spec *spec = execution->spec;
    struct turn_outcome turn = turn_end(execution->turn, exit_code);
    /* An agent may give up on a refusal before we stop it; our reason is the one that explains. */
    if (outcome->failure.code == ERROR_NONE && turn.failure.code != ERROR_NONE &&
        stop_signal_check(spec->stop, &outcome->failure))
        outcome->failure = turn.failure;
    outcome->answer = text_copy(turn.answer);
    const char *model = model_tally_busiest(&execution->handover->models);
    if (!model)
        model = spec->terms->model ? spec->terms->model : turn.model;
    outcome->model = text_copy(model);
    string_list_add_all(&outcome->secrets, turn_secrets(execution->turn));
    if (spec->terms->share.api == API_NONE)
        call_account_used(&spec->watcher.account, NULL, turn.model, turn.usage);
}

static char *home_of(const struct execution_spec *spec) {
    return spec->home ? text_copy(spec->home) : path_join(spec->room, "home");
}

static char *scratch_of(const struct execution_spec *spec) {
    return path_join(spec->room, "scratch");
}

bool execution_clear_room(const struct execution_spec *spec, struct error *err) {
    AUTO_FREE char *home = home_of(spec);
    AUTO_FREE char *scratch = scratch_of(spec);
    folder_discard(scratch);
    if (spec->terms->policy.on[CONTROL_SHELL])
        return agent_files_remove(spec->terms->agent, home, err);
    folder_discard(home);
    return folder_make(home, err) && attachments_place(&spec->inputs.attachments, home, err);
}

static struct execution *execution_new(const struct execution_spec *spec) {
    struct execution *execution = memory_alloc(sizeof *execution);
    *execution = (struct execution){
        .project = text_copy(spec->project),
        .home = home_of(spec),
        .scratch = scratch_of(spec),
        .aside = path_join(spec->room, "aside"),
        .key = random_hex(24),
        .listener = NO_SOCKET,
    };
    return execution;
}

static void execution_free(struct execution *execution) {
    if (execution->jail)
        jail_stop(execution->jail);
    turn_free(execution->turn);
    jail_destroy(execution->jail);
    socket_close(execution->listener);
    free(execution->project);
    free(execution->home);
    free(execution->scratch);
    free(execution->aside);
    memory_free(execution->key);
    free(execution);
}

static enum ending attend(struct execution *execution, struct handover *handover,
                          struct execution_outcome *outcome) {
    const struct execution_spec *spec = execution->spec;
    struct error *err = &outcome->failure;
    if (!(execution->turn ? wake_agent(execution, err) : start_agent(execution, err)))
        return ENDING_CUT_SHORT;
    *err = (struct error){0};
    if (!handover->is_announced)
        announce_start(execution);
    handover->is_announced = true;
    if (!open_gateway(execution, err))
        return ENDING_CUT_SHORT;
    struct steering steering = {spec->live.inbox, spec->live.questions, spec->watcher.event,
                                .context = spec->watcher.context};
    stop_signal_attach(spec->stop, execution->jail);
    enum ending ending = execution_supervise(execution, &steering, &outcome->exit_code, err);
    stop_signal_attach(spec->stop, NULL);
    steering_end(&steering);
    return ending;
}

static void gather_messages(const struct execution *execution, enum ending ending,
                            struct handover *handover) {
    const struct execution_spec *spec = execution->spec;
    const struct dialogue *dialogue = execution->turn ? turn_dialogue(execution->turn) : NULL;
    handover->was_misunderstood = dialogue && !dialogue->is_understood && ending == ENDING_OVER;
    if (dialogue)
        dialogue_list_undelivered(dialogue, &handover->messages);
    if (!spec->live.inbox || handover->was_misunderstood)
        return;
    if (handover->messages.count > 0 || !inbox_close_if_empty(spec->live.inbox))
        inbox_take_messages(spec->live.inbox, &handover->messages);
    if (handover->messages.count > 0 && execution->turn && !spec->conversation)
        turn_keep_conversation_in(execution->turn, handover->conversation);
}

struct execution_outcome execution_run_process(const struct execution_spec *spec,
                                               struct handover *handover) {
    struct execution **kept = spec->live.kept;
    struct execution *execution = kept && *kept ? STEAL(*kept) : execution_new(spec);
    execution->spec = spec;
    execution->handover = handover;
    struct execution_outcome outcome = {.exit_code = STOPPED};
    enum ending ending = attend(execution, handover, &outcome);

    bool is_frozen = ending == ENDING_IDLE && jail_freeze(execution->jail, &outcome.failure);
    struct error unwritten;
    if (execution->jail && !is_frozen) {
        jail_stop(execution->jail);
        if (!jail_check_writes(execution->jail, &unwritten))
            outcome.failure = unwritten;
    }
    if (execution->gateway)
        execution->listener = gateway_suspend(STEAL(execution->gateway));
    gather_messages(execution, ending, handover);
    if (execution->turn)
        judge(execution, outcome.exit_code, &outcome);

    if (is_frozen)
        *kept = execution;
    else
        execution_free(execution);
    return outcome;
}

bool execution_can_go_on(const struct execution *execution) {
    return jail_is_intact(execution->jail);
}

void execution_end(struct execution *execution, struct string_list *secrets) {
    string_list_add_all(secrets, turn_secrets(execution->turn));
    execution_free(execution);
}

void execution_outcome_free(struct execution_outcome *outcome) {
    free(outcome->answer);
    free(outcome->model);
    string_list_free(&outcome->secrets);
}
