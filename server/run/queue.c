#include "server/run/queue.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "policy/fair_share.h"
#include "server/live/standby.h"
#include "server/run/access.h"
#include "server/store/pool/claims.h"
#include "server/store/runs.h"
#include "server/store/settings.h"
#include "server/store/usage.h"

struct place {
    struct run *run;
    bool running;
    /* How many runs its peer may have at once. */
    int64_t peer_at_once;
    /* When its peer last had a turn, on the queue's clock. */
    uint64_t served;
    /* It could start, but for its peer's runs on other hosts, or for want of their number. */
    bool is_held_back;
};

struct queue {
    struct store *store;
    struct standbys *standbys;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    /* Oldest first. */
    struct place *places;
    size_t count;
    size_t capacity;
    size_t threads;
    int64_t host_at_once;
    uint64_t clock;
    /* When turns were last given. */
    int64_t asked_ms;
};

enum { EVERY_PEER = 0, ASK_POOL_AGAIN_MS = 300 };

static const struct claims one_run = {.runs = 1};

struct queue *queue_new(struct store *store) {
    struct queue *queue = memory_alloc(sizeof *queue);
    queue->store = store;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

void queue_free(struct queue *queue) {
    pthread_mutex_destroy(&queue->mutex);
    pthread_cond_destroy(&queue->changed);
    free(queue->places);
    free(queue);
}

static uint64_t count_running(const struct queue *queue, int64_t peer_id) {
    uint64_t count = 0;
    for (size_t i = 0; i < queue->count; i++)
        count += queue->places[i].running &&
                 (peer_id == EVERY_PEER || queue->places[i].run->peer.id == peer_id);
    return count;
}

static uint64_t count_waiting(const struct queue *queue, int64_t peer_id) {
    uint64_t count = 0;
    for (size_t i = 0; i < queue->count; i++)
        count += !queue->places[i].running && queue->places[i].run->peer.id == peer_id;
    return count;
}

static bool could_start(const struct queue *queue, int64_t peer_id, int64_t peer_at_once,
                        int64_t elsewhere) {
    return !limit_exceeded(queue->host_at_once, count_running(queue, EVERY_PEER) + 1) &&
           !limit_exceeded(peer_at_once, count_running(queue, peer_id) + (uint64_t)elsewhere + 1);
}

static void send_to_back(struct queue *queue, int64_t peer_id) {
    queue->clock++;
    for (size_t i = 0; i < queue->count; i++)
        if (queue->places[i].run->peer.id == peer_id)
            queue->places[i].served = queue->clock;
}

/* The peer with the fewest runs going comes first, then the one served longest ago. */
static bool comes_before(const struct queue *queue, const struct place *a, const struct place *b) {
    uint64_t of_a = count_running(queue, a->run->peer.id);
    uint64_t of_b = count_running(queue, b->run->peer.id);
    return of_a != of_b ? of_a < of_b : a->served < b->served;
}

static struct place *choose_next(struct queue *queue) {
    struct place *best = NULL;
    for (size_t i = 0; i < queue->count; i++) {
        struct place *place = &queue->places[i];
        if (!place->running && !place->is_held_back &&
            could_start(queue, place->run->peer.id, place->peer_at_once, 0) &&
            (!best || comes_before(queue, place, best)))
            best = place;
    }
    return best;
}

static void make_room(const struct queue *queue) {
    AUTO_FREE struct slot_use *runs = memory_resize(NULL, queue->count + 1, sizeof *runs);
    size_t count = 0;
    for (size_t i = 0; i < queue->count; i++) {
        const struct run *run = queue->places[i].run;
        if (queue->places[i].running)
            runs[count++] = (struct slot_use){run->summary.workspace, run->peer.id};
    }
    if (queue->standbys)
        standbys_make_room(queue->standbys, runs, count, queue->host_at_once);
}

static bool claim_turn(struct queue *queue, const struct place *place) {
    int64_t peer_id = place->run->peer.id;
    struct claims_elsewhere elsewhere;
    struct error asked_again;
    if (!claims_begin(queue->store, CLAIM_FOR_PEER, peer_id, &elsewhere, &asked_again))
        return false;
    bool fits = could_start(queue, peer_id, place->peer_at_once, elsewhere.of_peer.runs);
    if (fits)
        claims_add(queue->store, peer_id, one_run);
    if (claims_end(queue->store, fits, &asked_again))
        return true;
    if (fits)
        claims_remove(queue->store, peer_id, one_run);
    return false;
}

static void hold_back(struct queue *queue, int64_t peer_id) {
    for (size_t i = 0; i < queue->count; i++)
        queue->places[i].is_held_back |= queue->places[i].run->peer.id == peer_id;
}

static void give_turns(struct queue *queue) {
    for (size_t i = 0; i < queue->count; i++)
        queue->places[i].is_held_back = false;
    for (struct place *next = choose_next(queue); next; next = choose_next(queue)) {
        next->running = claim_turn(queue, next);
        (next->running ? send_to_back : hold_back)(queue, next->run->peer.id);
    }
    queue->asked_ms = os_steady_ms();
    make_room(queue);
    pthread_cond_broadcast(&queue->changed);
}

static bool read_host_limit(struct queue *queue, struct error *err) {
    struct limits limits;
    if (!settings_limits(queue->store, NULL, &limits, err))
        return false;
    queue->host_at_once = limits.runs_at_once;
    return true;
}

static bool check_room(struct queue *queue, const struct peer *peer, const struct limits *limits,
                       int64_t elsewhere, struct error *err) {
    if (!read_host_limit(queue, err) || !usage_check_runs(queue->store, peer, limits, err))
        return false;
    uint64_t running = count_running(queue, EVERY_PEER);
    uint64_t waiting = queue->count - running;
    uint64_t own = count_waiting(queue, peer->id);
    if (could_start(queue, peer->id, limits->runs_at_once, elsewhere) ||
        fair_share_allows((uint64_t)limits->runs_waiting, waiting, own, 1))
        return true;
    if (waiting < (uint64_t)limits->runs_waiting)
        error_format(err, ERROR_BUSY,
                     "the host is busy, and you have %u runs waiting, which is your share of its "
                     "queue; try again when one has started",
                     (unsigned)own);
    else
        error_format(err, ERROR_BUSY,
                     "the host is busy, with %u running and %u waiting, which is all that it "
                     "allows; try again shortly",
                     (unsigned)running, (unsigned)waiting);
    err->retry_after = 10;
    return false;
}

bool queue_check_room(struct queue *queue, const struct peer *peer, const struct limits *limits,
                      struct error *err) {
    LOCK_SCOPE(&queue->mutex);
    return check_room(queue, peer, limits, 0, err);
}

bool queue_add(struct queue *queue, struct run *run, const char *idempotency_key,
               struct error *err) {
    const struct limits *limits = &run->terms.limits;
    LOCK_SCOPE(&queue->mutex);
    struct claims_elsewhere elsewhere;
    if (!claims_begin(queue->store, CLAIM_FOR_PEER, run->peer.id, &elsewhere, err))
        return false;
    if (!check_room(queue, &run->peer, limits, elsewhere.of_peer.runs, err) ||
        !runs_add(queue->store, &run->peer, idempotency_key, &run->summary, err))
        return claims_end(queue->store, false, err);
    if (!usage_add(queue->store, &run->peer, run->asked.agent, NULL, (struct spending){.runs = 1},
                   err))
        stop_signal_raise(&run->stop, err);
    /* It is recorded here, so if the pool's database has failed just now, it waits for that. */
    (void)!claims_end(queue->store, true, err);

    queue->places =
        memory_make_room(queue->places, queue->count, &queue->capacity, sizeof *queue->places);
    queue->places[queue->count++] = (struct place){
        run_hold(run), .peer_at_once = limits->runs_at_once, .served = ++queue->clock};
    queue->threads++;
    queue->standbys = run->service->standbys;
    give_turns(queue);
    return true;
}

static struct place *place_of(struct queue *queue, const char *id) {
    for (size_t i = 0; i < queue->count; i++)
        if (text_equal(queue->places[i].run->id, id))
            return &queue->places[i];
    return NULL;
}

bool queue_await_turn(struct queue *queue, struct run *run, struct error *err) {
    LOCK_SCOPE(&queue->mutex);
    run->waited = !place_of(queue, run->id)->running;
    if (run->waited) {
        AUTO_JSON json_t *event = json_pack("{ss}", "id", run->id);
        run_emit(run, "queued", event);
    }
    while (stop_signal_check(&run->stop, err)) {
        const struct place *place = place_of(queue, run->id);
        if (place->running)
            return true;
        /* Nothing tells this host when a run has ended on another. */
        if (!place->is_held_back)
            pthread_cond_wait(&queue->changed, &queue->mutex);
        else if (os_steady_ms() - queue->asked_ms < ASK_POOL_AGAIN_MS)
            thread_wait_ms(&queue->changed, &queue->mutex, ASK_POOL_AGAIN_MS);
        else
            give_turns(queue);
    }
    return false;
}

void queue_remove(struct queue *queue, struct run *run) {
    LOCK_SCOPE(&queue->mutex);
    struct place *place = place_of(queue, run->id);
    AUTO_RUN struct run *held = place->run;
    if (place->running) {
        send_to_back(queue, run->peer.id);
        claims_remove(queue->store, run->peer.id, one_run);
    }
    queue->count--;
    memmove(place, place + 1, (size_t)(queue->places + queue->count - place) * sizeof *place);
    give_turns(queue);
}

void queue_thread_done(struct queue *queue) {
    LOCK_SCOPE(&queue->mutex);
    queue->threads--;
}

struct run *queue_find(struct queue *queue, const char *id) {
    LOCK_SCOPE(&queue->mutex);
    struct place *place = place_of(queue, id);
    return place ? run_hold(place->run) : NULL;
}

json_t *queue_list(struct queue *queue) {
    LOCK_SCOPE(&queue->mutex);
    json_t *summaries = json_array();
    for (size_t i = 0; i < queue->count; i++)
        json_array_append_new(summaries, run_to_json(queue->places[i].run, FOR_OPERATOR));
    return summaries;
}

static enum run_status status_of(struct run *run) {
    LOCK_SCOPE(&run->mutex);
    return run->summary.status;
}

int64_t queue_count(struct queue *queue, enum run_status status) {
    LOCK_SCOPE(&queue->mutex);
    int64_t count = 0;
    for (size_t i = 0; i < queue->count; i++)
        count += status_of(queue->places[i].run) == status;
    return count;
}

struct queue_load queue_load(struct queue *queue) {
    LOCK_SCOPE(&queue->mutex);
    uint64_t running = count_running(queue, EVERY_PEER);
    return (struct queue_load){running, queue->count - running};
}

bool queue_is_idle(struct queue *queue) {
    LOCK_SCOPE(&queue->mutex);
    return queue->threads == 0;
}

void queue_stop(struct queue *queue, struct run *run, const struct error *cause) {
    LOCK_SCOPE(&queue->mutex);
    stop_signal_raise(&run->stop, cause);
    pthread_cond_broadcast(&queue->changed);
}

void queue_stop_all(struct queue *queue, enum queue_scope scope, const struct error *cause) {
    LOCK_SCOPE(&queue->mutex);
    for (size_t i = 0; i < queue->count; i++)
        if (scope == ALL_RUNS || !queue->places[i].running)
            stop_signal_raise(&queue->places[i].run->stop, cause);
    pthread_cond_broadcast(&queue->changed);
}

/* Once the agent has ended, the summary has the name that answered, which no list need hold. */
static char *model_of(struct run *run) {
    LOCK_SCOPE(&run->mutex);
    return run->summary.timing_ms[TIMING_AGENT] == RUN_UNKNOWN ? text_copy(run->summary.model)
                                                               : NULL;
}

static bool review_place(struct queue *queue, struct place *place, struct error *err) {
    const struct run *run = place->run;
    AUTO_FREE char *model = model_of(place->run);
    AUTO_SHARE struct share share = {0};
    struct limits limits;
    if (!access_share(queue->store, &run->peer, SHARE_AGENT, run->asked.agent, &share, err) ||
        (model && !access_model(queue->store, &run->peer, model, err)) ||
        !runs_check_not_stopped(queue->store, run->id, err) ||
        !settings_limits(queue->store, run->peer.name, &limits, err) ||
        !read_host_limit(queue, err))
        return false;
    place->peer_at_once = limits.runs_at_once;
    return true;
}

void queue_review(struct queue *queue) {
    LOCK_SCOPE(&queue->mutex);
    struct service *unreviewed = NULL;
    for (size_t i = 0; i < queue->count; i++) {
        struct run *run = queue->places[i].run;
        struct error err;
        if (review_place(queue, &queue->places[i], &err))
            continue;
        if (access_is_unknown(&err))
            unreviewed = run->service;
        else
            stop_signal_raise(&run->stop, &err);
    }
    if (unreviewed)
        unreviewed->revision--;
    give_turns(queue);
}
