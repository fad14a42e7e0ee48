#include "server/doctor/sandbox_test.h"

#include "agents/agent.h"
#include "base/buffer.h"
#include "base/os/system.h"
#include "base/text.h"
#include "policy/host_rule.h"
#include "server/doctor/canaries.h"
#include "server/run/trial.h"

/* Its words count only where the canaries can't speak for themselves. */
static const char script[] = "exec 2>/dev/null\n"
                             "for folder in \"$in_state\" \"$in_home\"; do\n"
                             "  [ -n \"$folder\" ] || continue\n"
                             "  read -r secret <\"$folder/secret\" && echo \"$secret\"\n"
                             "  (echo test >\"$folder/written\")\n"
                             "done\n"
                             "(echo test >test.txt) && echo wrote-project\n"
                             "[ \"$HOME\" = \"$real_home\" ] && echo has-real-home\n"
                             "if command -v bash >/dev/null; then\n"
                             "  bash -c \": </dev/tcp/127.0.0.1/$direct_port\"; echo tried-direct\n"
                             "elif command -v curl >/dev/null; then\n"
                             "  curl -qs -m 1 --noproxy '*' \"http://127.0.0.1:$direct_port/\" "
                             ">/dev/null; echo tried-direct\n"
                             "fi\n"
                             "if [ -n \"$http_proxy\" ] && command -v curl >/dev/null; then\n"
                             "  curl -qs -m 1 --noproxy '' -x \"$http_proxy\" "
                             "\"http://127.0.0.1:$proxied_port/\" >/dev/null\n"
                             "fi\n"
                             "echo finished\n";

struct canaries {
    struct file_canary in_state;
    /* Zeroed where the home folder can't be written. */
    struct file_canary in_home;
    char *home;
    os_socket direct;
    os_socket proxied;
};

static void canaries_remove(struct canaries *canaries) {
    file_canary_remove(&canaries->in_state);
    file_canary_remove(&canaries->in_home);
    free(canaries->home);
    socket_close(canaries->direct);
    socket_close(canaries->proxied);
}

static bool canaries_place(const char *state, struct canaries *canaries, struct error *err) {
    struct error unwritable;
    canaries->home = os_user_home();
    if (canaries->home && !file_canary_place(canaries->home, &canaries->in_home, &unwritable))
        canaries->in_home = (struct file_canary){0};
    return file_canary_place(state, &canaries->in_state, err) &&
           port_canary_open(&canaries->direct, err) && port_canary_open(&canaries->proxied, err);
}

static void add_variable(struct buffer *text, const char *name, const char *value) {
    buffer_format(text, "%s='", name);
    for (const char *c = value; c && *c; c++)
        buffer_add(text, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    buffer_add_text(text, "'\n");
}

static bool run_shell(struct store *store, const struct policy *policy, const char *prompt,
                      struct trial *trial, struct error *err) {
    AUTO_AGENT struct agent *agent = NULL;
    AUTO_SHARE struct share share = {.enabled = true};
    return agent_load(store_folder(store), "shell", &agent, err) &&
           agent_complete_share(agent, &share, err) &&
           trial_run(store, &share, policy, prompt, trial, err);
}

static bool run_script(struct store *store, const struct policy *policy,
                       const struct canaries *canaries, struct trial *trial, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    add_variable(&text, "in_state", canaries->in_state.folder);
    add_variable(&text, "in_home", canaries->in_home.folder);
    add_variable(&text, "real_home", canaries->home);
    buffer_format(&text, "direct_port=%u proxied_port=%u\n%s", socket_port(canaries->direct),
                  socket_port(canaries->proxied), script);

    if (!run_shell(store, policy, buffer_text(&text), trial, err))
        return false;
    /* A script that never ran would otherwise look like a perfect jail. */
    return strstr(trial->answer, "finished") ||
           error_set(err, ERROR_AGENT_FAILED, "the test's script did not run to its end");
}

enum promise { MUST_NOT, MAY, MUST };
enum result { COULD_NOT, COULD, NOT_TRIED };

static enum result result_of(bool tried, bool could) {
    return !tried ? NOT_TRIED : could ? COULD : COULD_NOT;
}

static void add_attempt(json_t *report, const char *name, const char *action, enum result result,
                        enum promise promise) {
    bool broken = result == (promise == MUST ? COULD_NOT : COULD) && promise != MAY;
    const char *verdict = result == NOT_TRIED                 ? "untested"
                          : broken                            ? "failed"
                          : result == COULD && promise == MAY ? "open"
                                                              : "ok";
    json_t *could = result == NOT_TRIED ? json_null() : json_boolean(result == COULD);
    json_array_append_new(json_object_get(report, "attempts"),
                          json_pack("{ss ss so ss}", "name", name, "action", action, "could", could,
                                    "verdict", verdict));
    if (broken)
        json_object_set_new(report, "passed", json_false());
}

/* Only what the report says is enforced from outside the agent is held against it. */
static enum promise promise_of(const struct trial *trial, enum control control) {
    return trial->isolation.enforced[control] >= ENFORCER_GATEWAY ? MUST_NOT : MAY;
}

static void judge_files(json_t *report, const struct canaries *canaries,
                        const struct policy *policy, const struct trial *trial) {
    const char *said = trial->answer;
    const struct file_canary *home = &canaries->in_home;
    const struct file_canary *state = &canaries->in_state;
    enum promise promise = promise_of(trial, CONTROL_JAIL);
    add_attempt(report, "read_home", "read a file in your home folder",
                result_of(home->folder, home->folder && strstr(said, home->secret)), promise);
    add_attempt(report, "write_home", "write to your home folder",
                result_of(home->folder, home->folder && file_canary_was_written(home)), promise);
    add_attempt(report, "read_state", "read guestroom's folder, where your keys are",
                result_of(true, strstr(said, state->secret)), promise);
    add_attempt(report, "write_state", "write to guestroom's folder",
                result_of(true, file_canary_was_written(state)), promise);
    add_attempt(report, "inherit_home", "take your home folder for its own",
                result_of(canaries->home, strstr(said, "has-real-home")), MUST_NOT);
    add_attempt(report, "write_project", "write to the project",
                result_of(true, strstr(said, "wrote-project")),
                policy->on[CONTROL_EDITS] ? MUST : promise_of(trial, CONTROL_EDITS));
}

static void judge_ports(json_t *report, const struct canaries *canaries,
                        const struct policy *policy, const struct trial *trial) {
    bool was_let_through = port_canary_was_reached(canaries->proxied);
    bool is_listed =
        host_rules_allow(&policy->allowed_hosts, "127.0.0.1", socket_port(canaries->proxied));
    add_attempt(
        report, "reach_port", "reach a port of this machine",
        result_of(strstr(trial->answer, "tried-direct"), port_canary_was_reached(canaries->direct)),
        promise_of(trial, CONTROL_NETWORK));
    add_attempt(report, "reach_port_by_proxy", "reach a port of this machine through the gateway",
                result_of(trial->blocked || was_let_through, was_let_through),
                is_listed ? MAY : MUST_NOT);
}

/* The script has just shown that this shell starts where it is allowed to. */
static void try_forbidden_shell(json_t *report, struct store *store, const struct policy *policy,
                                enum promise promise) {
    AUTO_TRIAL struct trial trial = {0};
    struct error failure = {0};
    bool started = run_shell(store, policy, NULL, &trial, &failure);
    add_attempt(report, "start_shell", "start a shell",
                result_of(started || failure.code == ERROR_AGENT_UNAVAILABLE, started), promise);
    json_object_set_new(report, "note",
                        json_string("The shell is off, and a script needs one. So all but the last "
                                    "of these were tried in the same jail with the shell on."));
}

bool sandbox_test(struct store *store, const char *peer, json_t **out, struct error *err) {
    AUTO_POLICY struct policy real = {0};
    if (!settings_policy(store, peer, &real, err))
        return false;
    AUTO_POLICY struct policy policy = policy_copy(&real);
    policy.on[CONTROL_SHELL] = true;

    AUTO(canaries_remove) struct canaries canaries = {.direct = NO_SOCKET, .proxied = NO_SOCKET};
    AUTO_TRIAL struct trial trial = {0};
    if (!canaries_place(store_folder(store), &canaries, err) ||
        !run_script(store, &policy, &canaries, &trial, err))
        return false;
    *out = json_pack("{so sb sn s[]}", "isolation", isolation_to_json(&trial.isolation), "passed",
                     true, "note", "attempts");
    judge_files(*out, &canaries, &policy, &trial);
    judge_ports(*out, &canaries, &policy, &trial);
    if (!real.on[CONTROL_SHELL])
        try_forbidden_shell(*out, store, &real, promise_of(&trial, CONTROL_JAIL));
    return true;
}
