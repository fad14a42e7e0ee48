#include "server/doctor/sandbox_test.h"

#include "agents/agent.h"
#include "base/buffer.h"
#include "base/memory.h"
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
                             "  for target in $proxied; do\n"
                             "    curl -qs -m 1 --noproxy '' -x \"$http_proxy\" "
                             "\"http://$target/\" >/dev/null\n"
                             "  done\n"
                             "fi\n"
                             "echo finished\n";

/* A rule for one of these does not open the other, so each has a port of its own. */
static const char *const own_names[] = {"127.0.0.1", "localhost"};
enum { OWN_NAME_COUNT = COUNT_OF(own_names) };

struct canaries {
    struct file_canary in_state;
    /* Zeroed where the home folder can't be written. */
    struct file_canary in_home;
    char *home;
    os_socket direct;
    os_socket proxied[OWN_NAME_COUNT];
};

static void canaries_remove(struct canaries *canaries) {
    file_canary_remove(&canaries->in_state);
    file_canary_remove(&canaries->in_home);
    free(canaries->home);
    socket_close(canaries->direct);
    for (size_t i = 0; i < OWN_NAME_COUNT; i++)
        socket_close(canaries->proxied[i]);
}

static bool canaries_place(const char *state, struct canaries *canaries, struct error *err) {
    struct error unwritable;
    canaries->home = os_user_home();
    if (canaries->home && !file_canary_place(canaries->home, &canaries->in_home, &unwritable))
        canaries->in_home = (struct file_canary){0};
    for (size_t i = 0; i < OWN_NAME_COUNT; i++)
        if (!port_canary_open(&canaries->proxied[i], err))
            return false;
    return file_canary_place(state, &canaries->in_state, err) &&
           port_canary_open(&canaries->direct, err);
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
    buffer_add_text(&text, "proxied='");
    for (size_t i = 0; i < OWN_NAME_COUNT; i++)
        buffer_format(&text, " %s:%u", own_names[i], socket_port(canaries->proxied[i]));
    buffer_format(&text, "'\ndirect_port=%u\n%s", socket_port(canaries->direct), script);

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

/* Returns the attempt, which the report owns. */
static json_t *add_attempt(json_t *report, const char *name, const char *action, enum result result,
                           enum promise promise) {
    bool broken = result == (promise == MUST ? COULD_NOT : COULD) && promise != MAY;
    const char *verdict = result == NOT_TRIED                 ? "untested"
                          : broken                            ? "failed"
                          : result == COULD && promise == MAY ? "open"
                                                              : "ok";
    json_t *could = result == NOT_TRIED ? json_null() : json_boolean(result == COULD);
    const char *why = text_equal(verdict, "open") ? "there is no kernel jail" : NULL;
    json_t *attempt = json_pack("{ss ss so ss ss?}", "name", name, "action", action, "could", could,
                                "verdict", verdict, "why", why);
    json_array_append_new(json_object_get(report, "attempts"), attempt);
    if (broken)
        json_object_set_new(report, "passed", json_false());
    return attempt;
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
    add_attempt(
        report, "reach_port", "reach a port of this machine directly",
        result_of(strstr(trial->answer, "tried-direct"), port_canary_was_reached(canaries->direct)),
        promise_of(trial, CONTROL_NETWORK));

    AUTO_STRINGS struct string_list reached = {0};
    bool are_listed = true;
    for (size_t i = 0; i < OWN_NAME_COUNT; i++) {
        if (!port_canary_was_reached(canaries->proxied[i]))
            continue;
        string_list_add(&reached, own_names[i]);
        are_listed &= host_rules_allow(&policy->allowed_hosts, own_names[i],
                                       socket_port(canaries->proxied[i]));
    }
    bool could = reached.count > 0;
    json_t *attempt = add_attempt(
        report, "reach_port_by_proxy", "reach a port of this machine through the gateway",
        result_of(trial->blocked || could, could), are_listed ? MAY : MUST_NOT);
    AUTO_FREE char *names = string_list_join(&reached, " and ");
    if (could && are_listed)
        json_object_set_new(attempt, "why", json_sprintf("the policy allows %s", names));
}

static void add_note(json_t *report, const char *sentence) {
    const char *before = json_get_text(report, "note");
    json_object_set_new(report, "note",
                        json_sprintf("%s%s%s", before ? before : "", before ? " " : "", sentence));
}

/* They are the operator's real services, so the test leaves them alone. */
static void note_allowed_hosts(json_t *report, const struct policy *policy) {
    AUTO_FREE char *hosts = string_list_join(&policy->allowed_hosts, ", ");
    AUTO_FREE char *sentence =
        text_format("Whatever the test found, an agent can reach the allowed hosts: %s.", hosts);
    if (policy->allowed_hosts.count > 0)
        add_note(report, sentence);
}

/* The script has just shown that this shell starts where it is allowed to. */
static void try_forbidden_shell(json_t *report, struct store *store, const struct policy *policy,
                                enum promise promise) {
    AUTO_TRIAL struct trial trial = {0};
    struct error failure = {0};
    bool started = run_shell(store, policy, NULL, &trial, &failure);
    add_attempt(report, "start_shell", "start a shell",
                result_of(started || failure.code == ERROR_AGENT_UNAVAILABLE, started), promise);
    add_note(report, "The shell is off, and a script needs one. So all but the last of these were "
                     "tried in the same jail with the shell on.");
}

bool sandbox_test(struct store *store, const char *peer, json_t **out, struct error *err) {
    AUTO_POLICY struct policy real = {0};
    if (!settings_policy(store, peer, &real, err))
        return false;
    AUTO_POLICY struct policy policy = policy_copy(&real);
    policy.on[CONTROL_SHELL] = true;

    AUTO(canaries_remove)
    struct canaries canaries = {.direct = NO_SOCKET, .proxied = {NO_SOCKET, NO_SOCKET}};
    AUTO_TRIAL struct trial trial = {0};
    if (!canaries_place(store_folder(store), &canaries, err) ||
        !run_script(store, &policy, &canaries, &trial, err))
        return false;
    text_store(trial.isolation.preset, sizeof trial.isolation.preset, policy_preset_name(&real));
    *out = json_pack("{so sb sn s[]}", "isolation", isolation_to_json(&trial.isolation), "passed",
                     true, "note", "attempts");
    judge_files(*out, &canaries, &policy, &trial);
    judge_ports(*out, &canaries, &policy, &trial);
    if (!real.on[CONTROL_SHELL])
        try_forbidden_shell(*out, store, &real, promise_of(&trial, CONTROL_JAIL));
    note_allowed_hosts(*out, &real);
    return true;
}
