#include "server/live/support.h"

#include "agents/install/version.h"
#include "agents/turn/turn.h"
#include "server/run/trial.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* By agent: {"stamp", "version"} of the program that was last asked. */
static json_t *known;

static char *recall(const char *agent, const char *stamp) {
    LOCK_SCOPE(&mutex);
    const json_t *program = json_object_get(known, agent);
    return event_has(program, "stamp", stamp) ? text_copy(json_get_text(program, "version")) : NULL;
}

static void remember(const char *agent, const char *stamp, const char *version) {
    LOCK_SCOPE(&mutex);
    known = known ? known : json_object();
    json_object_set_new(
        known, agent,
        json_pack("{so so}", "stamp", json_text(stamp), "version", json_text(version)));
}

/* NULL if it could not be asked just now. */
static char *version_of(const struct run *run) {
    const struct run_terms *terms = &run->terms;
    AUTO_FREE char *stamp = agent_program_stamp(terms->agent, &terms->share);
    char *version = recall(terms->share.name, stamp);
    if (version)
        return version;
    AUTO(trial_free) struct trial trial = {0};
    struct error err;
    if (trial_run(run->service->store, &terms->share, &terms->policy, NULL, &trial, &err))
        version = STEAL(trial.answer);
    else if (err.code == ERROR_AGENT_FAILED)
        version = text_copy("");
    if (version)
        remember(terms->share.name, stamp, version);
    return version;
}

/* Where the gateway sees no calls, only the agent can count them, and the protocols do not make it.
 */
static bool might_evade_quota(const struct run_terms *terms) {
    return terms->share.api == API_NONE && terms->limits.tokens_per_day > 0 &&
           !agent_info(terms->agent)->tested_version;
}

bool support_is_live(const struct run *run, const char *project, bool stays) {
    const struct run_terms *terms = &run->terms;
    if (might_evade_quota(terms) ||
        !turn_may_be_live(&(struct turn_spec){terms->agent, &terms->share, &terms->policy,
                                              run->asked.prompt, terms->model, run->asked.inputs,
                                              .stays = stays, .project = project}))
        return false;
    const char *since = agent_live_since(terms->agent);
    AUTO_FREE char *version = since ? version_of(run) : NULL;
    return !since || (version && version_is_at_least(version, since));
}
