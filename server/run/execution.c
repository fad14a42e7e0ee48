#include "server/run/execution.h"

#include "agents/turn/turn.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "gateway/gateway.h"

enum {
    WATCH_EVERY_MS = 250,
    /* Some agents never exit after their result; others need a moment to save the conversation. */
    EXIT_GRACE_MS = 2000,
    STOPPED = -1,
};

/* The layers borrow their specs, so these live as long as the attempt. */
struct attempt {
    const struct attempt_spec *spec;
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
};

static bool on_model_call(void *context, struct error *err) {
    const struct attempt_spec *spec = ((struct attempt *)context)->spec;
    if (spec->watcher.may_call(spec->watcher.context, err))
        return true;
    brake_pull(spec->brake, err);
    return false;
}

static void on_usage(void *context, struct usage usage) {
    const struct attempt_watcher *watcher = &((struct attempt *)context)->spec->watcher;
    watcher->used(watcher->context, usage);
}

static void on_blocked(void *context, const char *target, const char *reason) {
    const struct attempt_watcher *watcher = &((struct attempt *)context)->spec->watcher;
    AUTO_JSON json_t *data =
        json_pack("{so so}", "target", json_text(target), "reason", json_text(reason));
    watcher->event(watcher->context, "blocked", data);
}

static void on_doomed(void *context, const struct error *cause) {
    brake_pull(((struct attempt *)context)->spec->brake, cause);
}

static void on_output(void *context, enum process_stream stream, const char *bytes, size_t size) {
    struct attempt *attempt = context;
    attempt->printed += size;
    if (stream == PROCESS_STDOUT)
        turn_read_output(attempt->turn, bytes, size);
    else
        turn_read_errors(attempt->turn, bytes, size);
}

static bool make_jail(struct attempt *attempt, struct error *err) {
    const struct attempt_spec *spec = attempt->spec;
    attempt->jail_spec = (struct jail_spec){
        .policy = &spec->permit->policy,
        .limits = &spec->permit->limits,
        .state = spec->state,
        .project = spec->project,
        .home = attempt->home,
        .scratch = attempt->scratch,
        .gateway_key = attempt->key,
    };
    return folder_make(attempt->home, err) && folder_make(attempt->scratch, err) &&
           folder_make(attempt->aside, err) &&
           jail_create(&attempt->jail_spec, &attempt->jail, err);
}

static bool begin_turn(struct attempt *attempt, struct error *err) {
    const struct attempt_spec *spec = attempt->spec;
    attempt->turn_spec = (struct turn_spec){
        .agent = spec->permit->agent,
        .share = &spec->permit->share,
        .policy = &spec->permit->policy,
        .prompt = spec->prompt,
        .model = spec->permit->model,
        .view = jail_view(attempt->jail),
        .gateway_key = attempt->key,
        .state = spec->state,
        .project = spec->project,
        .home = attempt->home,
        .aside = attempt->aside,
        .conversation = spec->conversation,
        .emit = spec->watcher.event,
        .context = spec->watcher.context,
    };
    return turn_begin(&attempt->turn_spec, &attempt->turn, err);
}

static bool start_agent(struct attempt *attempt, struct error *err) {
    const struct attempt_spec *spec = attempt->spec;
    const struct permit *permit = spec->permit;
    os_socket door = NO_SOCKET;
    if (!jail_start(attempt->jail, turn_launch(attempt->turn), &door, err))
        return false;

    struct jail_facts jail = jail_describe(attempt->jail);
    struct agent_facts agent = agent_facts(permit->agent, &permit->share);
    AUTO_JSON json_t *isolation = isolation_report(&permit->policy, &jail, &agent);
    spec->watcher.started(spec->watcher.context, isolation);

    attempt->gateway_spec = (struct gateway_spec){
        .share = &permit->share,
        .policy = &permit->policy,
        .limits = &permit->limits,
        .agent_hosts = turn_hosts(attempt->turn),
        .key = attempt->key,
        .door_is_private = jail_view(attempt->jail)->has_own_loopback,
        .listener = {on_model_call, on_usage, on_blocked, on_doomed, attempt},
    };
    return gateway_open(&attempt->gateway_spec, door, &attempt->gateway, err);
}

static bool check_limits(const struct attempt *attempt, int64_t elapsed_ms, struct error *err) {
    const struct permit *permit = attempt->spec->permit;
    if (limit_exceeded(permit->policy.timeout * 1000, (uint64_t)elapsed_ms))
        return error_set(err, ERROR_TIMED_OUT, "the run was stopped at its time limit of %s",
                         amount_show(permit->policy.timeout, UNIT_SECONDS).text);
    if (limit_exceeded(permit->limits.output_bytes, attempt->printed))
        return error_set(err, ERROR_RESOURCE_LIMIT,
                         "the agent was stopped after more than %s of output, this host's limit",
                         amount_show(permit->limits.output_bytes, UNIT_BYTES).text);
    return true;
}

/* False, with the cause, if the agent did not get to end its turn. */
static bool supervise(struct attempt *attempt, int *exit_code, struct error *err) {
    int64_t start = os_steady_ms();
    int64_t last_busy = start;
    struct jail_end end = {0};
    while (!jail_wait(attempt->jail, WATCH_EVERY_MS, on_output, attempt, &end)) {
        int64_t now = os_steady_ms();
        turn_tick(attempt->turn);
        bool over = turn_is_over(attempt->turn);
        if (!brake_check(attempt->spec->brake, err))
            return false;
        if (!check_limits(attempt, now - start, err))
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

static void judge(struct attempt *attempt, int exit_code, struct attempt_outcome *outcome) {
    const struct attempt_spec *spec = attempt->spec;
    struct turn_outcome turn = turn_end(attempt->turn, exit_code);
    /* An agent may give up on a refusal before we stop it; our reason is the one that explains. */
    if (outcome->failure.code == ERROR_NONE && turn.failure.code != ERROR_NONE &&
        brake_check(spec->brake, &outcome->failure))
        outcome->failure = turn.failure;
    outcome->answer = text_copy(turn.answer);
    outcome->model = text_copy(turn.model);
    string_list_add_all(&outcome->secrets, turn_secrets(attempt->turn));
    if (spec->permit->share.api == API_NONE)
        on_usage(attempt, turn.usage);
}

struct attempt_outcome attempt_run(const struct attempt_spec *spec) {
    struct attempt attempt = {
        .spec = spec,
        .home = path_join(spec->room, "home"),
        .scratch = path_join(spec->room, "scratch"),
        .aside = path_join(spec->room, "aside"),
        .key = random_hex(24),
    };
    struct attempt_outcome outcome = {0};
    struct error err = {0};
    int exit_code = STOPPED;

    bool ended = make_jail(&attempt, &err) && begin_turn(&attempt, &err);
    brake_attach(spec->brake, attempt.jail);
    ended = ended && brake_check(spec->brake, &err) && start_agent(&attempt, &err) &&
            supervise(&attempt, &exit_code, &err);
    brake_attach(spec->brake, NULL);
    if (!ended)
        outcome.failure = err;

    if (attempt.jail)
        jail_stop(attempt.jail);
    gateway_close(attempt.gateway);
    if (attempt.turn)
        judge(&attempt, exit_code, &outcome);

    turn_free(attempt.turn);
    jail_destroy(attempt.jail);
    free(attempt.home);
    free(attempt.scratch);
    free(attempt.aside);
    free(attempt.key);
    return outcome;
}

void attempt_outcome_free(struct attempt_outcome *outcome) {
    free(outcome->answer);
    free(outcome->model);
    string_list_free(&outcome->secrets);
}
