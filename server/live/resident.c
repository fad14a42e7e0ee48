#include "server/live/resident.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/run/access.h"
#include "server/run/folders.h"
#include "server/run/setup.h"

enum { IDLE_MS = 15 * 60 * 1000 };

/* A check clears the agent's own files from its home. With neither a jail nor a shell, only an
 * empty home keeps one turn from planting a hook for the next. */
bool resident_is_wanted(const struct run *run) {
    const struct run_terms *terms = &run->terms;
    return run->asked.live && run->lease->id && !run->asked.check &&
           (terms->policy.on[CONTROL_SHELL] || terms->jail.files_confined);
}

static bool same_json(const json_t *a, const json_t *b) {
    return a == b || json_equal(a, b);
}

static bool same_terms(const struct run_terms *a, const struct run_terms *b) {
    AUTO_JSON json_t *policy_a = policy_to_json_for_operator(&a->policy);
    AUTO_JSON json_t *policy_b = policy_to_json_for_operator(&b->policy);
    return agent_equal(a->agent, b->agent) && share_equal(&a->share, &b->share) &&
           json_equal(policy_a, policy_b) && text_same(a->model, b->model) &&
           a->jail.files_confined == b->jail.files_confined &&
           memcmp(&a->limits, &b->limits, sizeof a->limits) == 0;
}

/* In all that goes into a process when it starts. */
static bool same_request(const struct run_request *a, const struct run_request *b) {
    return text_same(a->inputs.effort, b->inputs.effort) && same_json(a->env, b->env) &&
           text_same(a->setup, b->setup) && a->keep_home == b->keep_home &&
           a->questions == b->questions && a->git.wanted == b->git.wanted &&
           (a->git.history > 0) == (b->git.history > 0);
}

static bool fits(const struct resident *resident, const struct run *run, const char *project) {
    const struct run *first = resident->first_run;
    AUTO_FREE char *stamp = agent_program_stamp(run->terms.agent, &run->terms.share);
    return !run->asked.new_conversation && !run->asked.transcript &&
           same_terms(&first->terms, &run->terms) && same_request(&first->asked, &run->asked) &&
           text_equal(stamp, resident->program_stamp) &&
           !setup_is_due(run, &resident->home, project) && execution_can_go_on(resident->execution);
}

struct resident *resident_take(struct run *run, const char *project, bool wanted) {
    struct standbys *all = run->service->standbys;
    struct resident *resident = (struct resident *)standbys_take(all, run->lease->id);
    if (!resident || (wanted && fits(resident, run, project)))
        return resident;
    standby_end(all, &resident->standby);
    return NULL;
}

void resident_end_process(struct resident *resident) {
    if (!resident || !resident->execution)
        return;
    AUTO_STRINGS struct string_list secrets = {0};
    execution_end(STEAL(resident->execution), &secrets);
    home_close(&resident->home, NULL, &secrets, &(struct error){0});
}

static void end_standby(struct standby *standby) {
    struct resident *resident = (struct resident *)standby;
    resident_end_process(resident);
    folder_discard(resident->room);
}

struct resident *resident_new(struct run *run, const char *room) {
    struct resident *resident = memory_alloc(sizeof *resident);
    *resident = (struct resident){
        {run->summary.workspace, run->peer.id, run->terms.limits.runs_at_once, .end = end_standby},
        run,
        room,
        agent_program_stamp(run->terms.agent, &run->terms.share),
        .revision = run->terms.revision,
    };
    return resident;
}

static void resident_free(struct resident *resident) {
    free(resident->program_stamp);
    free(resident);
}

struct resident *resident_put_back(struct resident *resident, const struct run *run) {
    if (!resident)
        return NULL;
    struct standbys *all = run->service->standbys;
    bool is_own = resident->first_run == run;
    bool is_alive = resident->execution != NULL;
    if (is_alive)
        standby_park(all, &resident->standby);
    else if (is_own)
        resident_free(resident);
    else
        standby_end(all, &resident->standby);
    return is_own && is_alive ? resident : NULL;
}

static bool terms_still_hold(struct standby *standby) {
    struct resident *resident = (struct resident *)standby;
    const struct run *first = resident->first_run;
    struct store *store = first->service->store;
    if (store_revision(store) == resident->revision)
        return true;
    AUTO_RUN_TERMS struct run_terms now = {0};
    struct error err;
    if (!run_terms_decide(store, &first->peer, &first->asked, &now, &err))
        return access_is_unknown(&err);
    resident->revision = now.revision;
    return same_terms(&first->terms, &now);
}

void resident_keep(struct resident *resident) {
    if (!resident)
        return;
    standby_keep(resident->first_run->service->standbys, &resident->standby, IDLE_MS,
                 terms_still_hold);
    resident_free(resident);
}
