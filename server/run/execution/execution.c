#include "server/run/execution/execution.h"

#include "agents/turn/agent_files.h"
#include "agents/turn/inside.h"
#include "agents/turn/turn.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "gateway/gateway.h"
#include "gateway/model/model_tally.h"
#include "server/live/steering.h"
#include "server/run/access.h"
#include "server/run/folders.h"

enum {
    WATCH_EVERY_MS = 250,
    /* Some agents never exit after their result; others need a moment to save the conversation. */
    EXIT_GRACE_MS = 2000,
    /* How long an agent that is to be kept has to give up its turn. */
    INTERRUPT_GRACE_MS = 2000,
    /* A program that has not answered by then is taken to wait for the end of its input. One that
     * is to be kept gets longer, since more is lost if it is only slow. */
    SILENT_START_MS = 10 * 1000,
    SILENT_KEPT_START_MS = 45 * 1000,
    STOPPED = -1,
};

/* What passes between the processes of one run, which has several only for a follow-up, or for a
 * program that fails in its live protocol. */
struct handover {
    bool is_announced;
    /* The last one never began, and its prompt is to be given again. */
    bool was_misunderstood;
    /* What the peer has said and no agent has got. */
    struct string_list messages;
    /* For a run that keeps none of its own. */
    char *conversation;
    _Atomic int64_t calls;
    struct model_tally models;
};

/* The layers borrow their specs, so these live as long as the execution. */
struct execution {
    /* Those of the turn which is going on. */
    const struct execution_spec *spec;
    struct handover *handover;
    char *project;
    char *home;
    char *scratch;
    char *aside;
    char *key;
    struct jail_spec jail_spec;
    struct gateway_spec gateway_spec;
    struct jail *jail;
    struct turn *turn;
    struct gateway *gateway;
    /* The gateway's socket, while none is open on it. */
    os_socket listener;
    uint64_t printed;
};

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

static void on_output(void *context, enum process_stream stream, const char *bytes, size_t size) {
    struct execution *execution = context;
    execution->printed += size;
    if (stream == PROCESS_STDOUT)
        turn_read_output(execution->turn, bytes, size);
    else
        turn_read_errors(execution->turn, bytes, size);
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

static bool check_limits(const struct execution *execution, int64_t elapsed_ms, struct error *err) {
    const struct run_terms *terms = execution->spec->terms;
    if (limit_exceeded(terms->policy.timeout * 1000, (uint64_t)elapsed_ms))
        return error_set(err, ERROR_TIMED_OUT, "the run was stopped at its time limit of %s",
                         amount_show(terms->policy.timeout, UNIT_SECONDS).text);
    if (limit_exceeded(terms->limits.output_bytes, execution->printed))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent was stopped after more than %s of output, this host's limit",
                         amount_show(terms->limits.output_bytes, UNIT_BYTES).text);
    return true;
}

enum ending {
    /* It was stopped, or never started, and the error says why. */
    ENDING_CUT_SHORT,
    /* It has exited, or has given its result and been waited for long enough. */
    ENDING_OVER,
    /* It waits for its next turn. */
    ENDING_IDLE,
};

/* Returns whether a live agent has nothing left to do, and will take no more in this turn. */
static bool converse(struct execution *execution, struct steering *steering) {
    struct dialogue *dialogue = turn_dialogue(execution->turn);
    steering_pass(steering, execution->turn);
    jail_send(execution->jail, &dialogue->outgoing);
    buffer_free(&dialogue->outgoing);
    if (!dialogue_is_idle(dialogue))
        return false;
    /* Otherwise it ends its background work as it would alone, and what comes is a follow-up. */
    return !execution->spec->live.kept || !dialogue->is_understood ||
           (turn_is_over(execution->turn) && inbox_close_if_empty(steering->inbox));
}

static bool interrupt(struct execution *execution) {
    struct dialogue *dialogue = turn_dialogue(execution->turn);
    if (!dialogue || !execution->spec->live.kept || !dialogue_interrupt(dialogue))
        return false;
    jail_send(execution->jail, &dialogue->outgoing);
    buffer_free(&dialogue->outgoing);
    struct jail_end end;
    for (int64_t start = os_steady_ms(); !dialogue_is_idle(dialogue);)
        if (os_steady_ms() - start > INTERRUPT_GRACE_MS ||
            jail_wait(execution->jail, WATCH_EVERY_MS, on_output, execution, &end))
            return false;
    return true;
}

static enum ending supervise(struct execution *execution, struct steering *steering, int *exit_code,
                             struct error *err) {
    const struct execution_spec *spec = execution->spec;
    const struct dialogue *dialogue = turn_dialogue(execution->turn);
    int64_t start = os_steady_ms();
    int64_t last_busy = start;
    struct jail_end end = {0};
    bool listens = dialogue != NULL;
    do {
        int64_t now = os_steady_ms();
        turn_tick(execution->turn);
        if (!stop_signal_check(spec->stop, err))
            return err->code == ERROR_CANCELLED && interrupt(execution) ? ENDING_IDLE
                                                                        : ENDING_CUT_SHORT;
        if (listens && converse(execution, steering)) {
            if (spec->live.kept && dialogue->is_understood)
                return ENDING_IDLE;
            jail_end_input(execution->jail);
            listens = false;
        }
        if (dialogue && !dialogue->is_understood &&
            now - start > (spec->live.kept ? SILENT_KEPT_START_MS : SILENT_START_MS))
            return ENDING_OVER;
        bool over = turn_is_over(execution->turn);
        struct error limit;
        if (!check_limits(execution, now - start + spec->spent_ms, over ? &limit : err))
            return over ? ENDING_OVER : ENDING_CUT_SHORT;
        if (!over)
            last_busy = now;
        else if (now - last_busy > EXIT_GRACE_MS)
            return ENDING_OVER;
    } while (!jail_wait(execution->jail, WATCH_EVERY_MS, on_output, execution, &end));
    *exit_code = end.exit_code;
    *err = end.failure;
    return end.failure.code == ERROR_NONE ? ENDING_OVER : ENDING_CUT_SHORT;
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

static struct execution *execution_new(const struct execution_spec *spec) {
    struct execution *execution = memory_alloc(sizeof *execution);
    *execution = (struct execution){
        .project = text_copy(spec->project),
        .home = spec->home ? text_copy(spec->home) : path_join(spec->room, "home"),
        .scratch = path_join(spec->room, "scratch"),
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
    enum ending ending = supervise(execution, &steering, &outcome->exit_code, err);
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

static struct execution_outcome run_process(const struct execution_spec *spec,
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

/* As between two runs: the agent's own files go, and with the shell off all of its home. */
static bool clear_room(const struct execution_spec *spec, struct error *err) {
    AUTO_FREE char *home = spec->home ? text_copy(spec->home) : path_join(spec->room, "home");
    AUTO_FREE char *scratch = path_join(spec->room, "scratch");
    folder_discard(scratch);
    if (spec->terms->policy.on[CONTROL_SHELL])
        return agent_files_remove(spec->terms->agent, home, err);
    folder_discard(home);
    return folder_make(home, err) && attachments_place(&spec->inputs.attachments, home, err);
}

/* Makes `next` the spec of another process, if the run needs one. `prompt` owns a new prompt. */
static bool plan_next(const struct execution_spec *asked, struct handover *handover,
                      struct execution_outcome *outcome, struct execution_spec *next,
                      char **prompt) {
    bool follows_up = handover->messages.count > 0 && outcome->failure.code == ERROR_NONE;
    struct error err;
    if ((!handover->was_misunderstood && !follows_up) || (asked->live.kept && *asked->live.kept))
        return false;
    if (!clear_room(asked, &err)) {
        outcome->failure = err;
        return false;
    }
    /* A process that this thread starts can't be kept in the place of another thread's. */
    next->live.kept = NULL;
    if (handover->was_misunderstood) {
        next->live.speaks = false;
        return true;
    }
    steering_tell_of_follow_up(&handover->messages, asked->watcher.event, asked->watcher.context);
    free(*prompt);
    next->prompt = *prompt = string_list_join(&handover->messages, "\n\n");
    string_list_free(&handover->messages);
    next->inputs.attachments = (struct attachments){0};
    next->conversation = asked->conversation ? asked->conversation : handover->conversation;
    return true;
}

struct execution_outcome execution_run(const struct execution_spec *asked) {
    AUTO_FREE char *conversation = path_join(asked->room, CONVERSATION);
    AUTO_FREE char *prompt = NULL;
    struct handover handover = {.conversation = conversation, .models = MODEL_TALLY_EMPTY};
    struct execution_spec spec = *asked;
    int64_t start = os_steady_ms();
    struct execution_outcome outcome = run_process(&spec, &handover);
    while (plan_next(asked, &handover, &outcome, &spec, &prompt)) {
        AUTO_OUTCOME struct execution_outcome earlier = outcome;
        spec.spent_ms = asked->spent_ms + os_steady_ms() - start;
        outcome = run_process(&spec, &handover);
        string_list_add_all(&outcome.secrets, &earlier.secrets);
    }
    if (asked->live.inbox)
        steering_close(asked->live.inbox, &handover.messages, asked->watcher.event,
                       asked->watcher.context);
    string_list_free(&handover.messages);
    model_tally_free(&handover.models);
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
