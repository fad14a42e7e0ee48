#include "server/run/execution.h"

#include "agents/turn/inside.h"
#include "agents/turn/turn.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "base/thread.h"
#include "gateway/gateway.h"
#include "server/run/access.h"

enum {
    WATCH_EVERY_MS = 250,
    /* Some agents never exit after their result; others need a moment to save the conversation. */
    EXIT_GRACE_MS = 2000,
    STOPPED = -1,
    MOST_MODELS = 16,
};

/* The layers borrow their specs, so these live as long as the execution. */
struct execution {
    const struct execution_spec *spec;
    char *home;
    char *scratch;
    char *aside;
    char *key;
    struct jail_spec jail_spec;
    struct turn_spec turn_spec;
    struct gateway_spec gateway_spec;
    struct jail *jail;
    struct turn *turn;
    struct gateway *gateway;
    uint64_t printed;
    /* Guards the next two: the models that have answered, and the tokens of each. */
    pthread_mutex_t lock;
    struct string_list models;
    int64_t model_tokens[MOST_MODELS];
};

static bool admit_call(void *context, struct call_plan *plan, struct error *err) {
    const struct execution_spec *spec = ((struct execution *)context)->spec;
    if (call_account_admit(&spec->watcher.account, plan, err))
        return true;
    /* Where the quota could not be read, only this call fails, and the agent may repeat it. */
    if (!access_is_unknown(err) && err->code != ERROR_CANCELLED)
        stop_signal_raise(spec->stop, err);
    return false;
}

static void tally_model(struct execution *execution, const char *model, int64_t tokens) {
    LOCK_SCOPE(&execution->lock);
    size_t i = 0;
    while (i < execution->models.count && !text_equal(execution->models.items[i], model))
        i++;
    if (i == MOST_MODELS)
        return;
    if (i == execution->models.count)
        string_list_add(&execution->models, model);
    execution->model_tokens[i] += tokens;
}

/* Agents give small jobs, such as a title or a search, to a second model. */
static const char *busiest_model(const struct execution *execution) {
    size_t best = 0;
    for (size_t i = 1; i < execution->models.count; i++)
        if (execution->model_tokens[i] > execution->model_tokens[best])
            best = i;
    return execution->models.count > 0 ? execution->models.items[best] : NULL;
}

static void on_usage(void *context, const struct call_plan *plan, const char *model,
                     struct usage usage) {
    struct execution *execution = context;
    if (model && !usage_is_zero(usage))
        tally_model(execution, model, usage_tokens(usage));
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
        .project = spec->project,
        .home = execution->home,
        .scratch = execution->scratch,
        .gateway_key = execution->key,
        .discards_writes = spec->discards_writes,
    };
    return folder_make(execution->home, err) && folder_make(execution->scratch, err) &&
           folder_make(execution->aside, err) &&
           jail_create(&execution->jail_spec, &execution->jail, err);
}

static bool begin_turn(struct execution *execution, struct error *err) {
    const struct execution_spec *spec = execution->spec;
    execution->turn_spec = (struct turn_spec){
        .agent = spec->terms->agent,
        .share = &spec->terms->share,
        .policy = &spec->terms->policy,
        .prompt = spec->prompt,
        .inputs = spec->inputs,
        .model = spec->terms->model,
        .view = jail_view(execution->jail),
        .gateway_key = execution->key,
        .state = spec->state,
        .project = spec->project,
        .home = execution->home,
        .aside = execution->aside,
        .conversation = spec->conversation,
        .emit = spec->watcher.event,
        .context = spec->watcher.context,
    };
    return turn_begin(&execution->turn_spec, &execution->turn, err);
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
    const struct run_terms *terms = spec->terms;
    os_socket jail_listener = NO_SOCKET;
    AUTO_LAUNCH struct launch launch = launch_copy(turn_launch(execution->turn));
    if (spec->commands) {
        string_list_add(&launch.readable, spec->commands);
        string_list_add(&launch.search_first, spec->commands);
    }
    add_peers_part(execution, &launch);
    if (!jail_start(execution->jail, &launch, &jail_listener, err))
        return false;

    struct jail_facts jail = jail_describe(execution->jail);
    struct agent_facts agent = agent_facts(terms->agent, &terms->share);
    struct isolation isolation = isolation_assess(&terms->policy, &jail, &agent);
    spec->watcher.started(spec->watcher.context, &isolation, jail_view(execution->jail)->project);

    execution->gateway_spec = (struct gateway_spec){
        .share = &terms->share,
        .policy = &terms->policy,
        .limits = &terms->limits,
        .agent_hosts = turn_hosts(execution->turn),
        .key = execution->key,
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

/* False, with the cause, if the agent did not get to end its turn. */
static bool supervise(struct execution *execution, int *exit_code, struct error *err) {
    int64_t start = os_steady_ms();
    int64_t last_busy = start;
    struct jail_end end = {0};
    while (!jail_wait(execution->jail, WATCH_EVERY_MS, on_output, execution, &end)) {
        int64_t now = os_steady_ms();
        turn_tick(execution->turn);
        bool over = turn_is_over(execution->turn);
        if (!stop_signal_check(execution->spec->stop, err))
            return false;
        if (!check_limits(execution, now - start + execution->spec->spent_ms, err))
            return over;
        if (!over)
            last_busy = now;
        else if (now - last_busy > EXIT_GRACE_MS)
            return true;
    }
    *exit_code = end.exit_code;
    *err = end.failure;
    return end.failure.code == ERROR_NONE;
}

static void judge(struct execution *execution, int exit_code, struct execution_outcome *outcome) {
    const struct execution_spec *spec = execution->spec;
    struct turn_outcome turn = turn_end(execution->turn, exit_code);
    /* An agent may give up on a refusal before we stop it; our reason is the one that explains. */
    if (outcome->failure.code == ERROR_NONE && turn.failure.code != ERROR_NONE &&
        stop_signal_check(spec->stop, &outcome->failure))
        outcome->failure = turn.failure;
    outcome->answer = text_copy(turn.answer);
    const char *model = busiest_model(execution);
    if (!model)
        model = spec->terms->model ? spec->terms->model : turn.model;
    outcome->model = text_copy(model);
    string_list_add_all(&outcome->secrets, turn_secrets(execution->turn));
    if (spec->terms->share.api == API_NONE)
        call_account_used(&spec->watcher.account, NULL, turn.model, turn.usage);
}

struct execution_outcome execution_run(const struct execution_spec *spec) {
    struct execution execution = {
        .spec = spec,
        .home = spec->home ? text_copy(spec->home) : path_join(spec->room, "home"),
        .scratch = path_join(spec->room, "scratch"),
        .aside = path_join(spec->room, "aside"),
        .key = random_hex(24),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    struct execution_outcome outcome = {0};
    struct error err = {0};
    int exit_code = STOPPED;

    bool ended = make_jail(&execution, &err) && begin_turn(&execution, &err);
    stop_signal_attach(spec->stop, execution.jail);
    ended = ended && stop_signal_check(spec->stop, &err) && start_agent(&execution, &err) &&
            supervise(&execution, &exit_code, &err);
    stop_signal_attach(spec->stop, NULL);
    if (!ended)
        outcome.failure = err;
    outcome.exit_code = exit_code;

    if (execution.jail)
        jail_stop(execution.jail);
    if (execution.jail && !jail_check_writes(execution.jail, &err))
        outcome.failure = err;
    gateway_close(execution.gateway);
    if (execution.turn)
        judge(&execution, exit_code, &outcome);

    turn_free(execution.turn);
    jail_destroy(execution.jail);
    free(execution.home);
    free(execution.scratch);
    free(execution.aside);
    memory_free(execution.key);
    string_list_free(&execution.models);
    pthread_mutex_destroy(&execution.lock);
    return outcome;
}

void execution_outcome_free(struct execution_outcome *outcome) {
    free(outcome->answer);
    free(outcome->model);
    string_list_free(&outcome->secrets);
}
