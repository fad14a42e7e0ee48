#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/run/queue.h"
#include "server/store/settings.h"
#include "server/store/shares.h"
#include "server/store/sql_internal.h"
#include "tests/unit/host.h"

static struct error err;
static const struct error cancelled = {ERROR_CANCELLED, 0, "cancelled"};

/* The runs that were added, in order; NULL once ended. */
static struct run *runs[16];
static size_t run_count;

static void set_limit(const char *peer, const char *name, int value) {
    json_t *change = json_pack("{si}", name, value);
    assert_true(settings_change(host.store, LAYER_LIMITS, peer, change, &err));
    json_decref(change);
}

static bool add_with_key(const struct peer *peer, const char *key) {
    struct run_request asked = {.agent = text_copy("shell")};
    struct run_terms terms = {0};
    assert_true(settings_limits(host.store, peer->name, &terms.limits, &err));
    struct run *run = run_new(&host, peer, &asked, &terms, lease_one_off(&host), 0);
    if (queue_add(host.queue, run, key, &err))
        runs[run_count++] = STEAL(run);
    bool added = !run;
    run_release(&run);
    return added;
}

/* One run for each letter, which is a peer's initial. */
static void add(const char *initials) {
    for (; *initials; initials++)
        assert_true(add_with_key(*initials == 'a' ? &ann : &bob, NULL));
}

static void end(size_t index) {
    queue_remove(host.queue, runs[index]);
    queue_thread_done(host.queue);
    run_release(&runs[index]);
}

static enum error_code stop_cause(size_t index) {
    return stop_signal_check(&runs[index]->stop, &err) ? ERROR_NONE : err.code;
}

/* For each run: R if it has its turn, w if it waits, and . if it has ended. */
static const char *turns(void) {
    static char letters[COUNT_OF(runs) + 1];
    memset(letters, 0, sizeof letters);
    queue_stop_all(host.queue, ONLY_WAITING, &cancelled);
    for (size_t i = 0; i < run_count; i++) {
        letters[i] = (char)(!runs[i] ? '.' : stop_cause(i) == ERROR_CANCELLED ? 'w' : 'R');
        if (runs[i])
            runs[i]->stop.cause.code = ERROR_NONE;
    }
    return letters;
}

static int end_all(void **state) {
    for (size_t i = 0; i < run_count; i++)
        if (runs[i])
            end(i);
    run_count = 0;
    assert_true(queue_is_idle(host.queue));
    return host_teardown(state);
}

TEST(peers_take_turns) {
    set_limit(NULL, "runs_at_once", 1);
    add("aaabb");
    assert_string_equal(turns(), "Rwwww");
    end(0);
    assert_string_equal(turns(), ".wwRw");
    end(3);
    assert_string_equal(turns(), ".Rw.w");
    end(1);
    assert_string_equal(turns(), "..w.R");
}

TEST(the_peer_with_fewer_runs_going_comes_first) {
    set_limit(NULL, "runs_at_once", 2);
    add("abab");
    end(1);
    assert_string_equal(turns(), "R.wR");
}

TEST(a_peers_own_limit_holds_up_nobody_else) {
    set_limit("ann", "runs_at_once", 1);
    add("aabb");
    assert_string_equal(turns(), "RwRR");
}

TEST(a_full_queue_refuses_until_there_is_room) {
    set_limit(NULL, "runs_at_once", 1);
    set_limit(NULL, "runs_waiting", 1);
    add("aa");
    assert_false(add_with_key(&bob, NULL));
    assert_int_equal(err.code, ERROR_BUSY);
    assert_true(err.retry_after > 0);
    end(1);
    add("b");
}

TEST(a_used_key_is_refused_and_costs_none_of_the_days_runs) {
    set_limit(NULL, "runs_per_day", 2);
    assert_true(add_with_key(&ann, "key"));
    assert_false(add_with_key(&ann, "key"));
    assert_int_equal(err.code, ERROR_CONFLICT);
    assert_true(add_with_key(&ann, "other"));
    assert_false(add_with_key(&ann, NULL));
    assert_int_equal(err.code, ERROR_QUOTA);
    assert_true(add_with_key(&bob, "key"));
}

static void *await_turn(void *run) {
    struct error cause;
    return queue_await_turn(host.queue, run, &cause) ? run : NULL;
}

/* It returns once the run waits, which its event says. */
static pthread_t begin_waiting(struct run *run) {
    pthread_t thread = {0};
    assert_true(run_open_events(run, &err));
    assert_true(thread_start(await_turn, run, &thread, &err));
    run_await(run, 0, 60000);
    return thread;
}

static bool got_turn(pthread_t thread) {
    void *run = NULL;
    pthread_join(thread, &run);
    return run != NULL;
}

TEST(a_waiting_run_wakes_for_its_turn_or_a_stop) {
    set_limit(NULL, "runs_at_once", 1);
    add("aaa");
    assert_true(queue_await_turn(host.queue, runs[0], &err));
    assert_false(runs[0]->waited);
    pthread_t stopped = begin_waiting(runs[1]);
    pthread_t patient = begin_waiting(runs[2]);
    queue_stop(host.queue, runs[1], &cancelled);
    assert_false(got_turn(stopped));
    end(1);
    end(0);
    assert_true(got_turn(patient));
    assert_true(runs[2]->waited);
}

TEST(a_run_keeps_the_first_cause_that_stopped_it) {
    add("ab");
    queue_stop(host.queue, runs[0], &cancelled);
    assert_int_equal(stop_cause(1), ERROR_NONE);
    queue_stop_all(host.queue, ALL_RUNS, &(struct error){.code = ERROR_INTERRUPTED});
    assert_int_equal(stop_cause(0), ERROR_CANCELLED);
    assert_int_equal(stop_cause(1), ERROR_INTERRUPTED);
}

TEST(a_review_heeds_new_limits_and_stops_only_who_lost_access) {
    set_limit(NULL, "runs_at_once", 1);
    add("abb");
    set_limit(NULL, "runs_at_once", 2);
    queue_review(host.queue);
    assert_string_equal(turns(), "RRw");
    assert_true(peers_revoke(host.store, "ann", &err));
    queue_review(host.queue);
    assert_int_equal(stop_cause(0), ERROR_UNAUTHORIZED);
    assert_int_equal(stop_cause(1), ERROR_NONE);
}

TEST(a_review_that_cannot_read_the_store_stops_nothing_and_is_due_again) {
    add("a");
    assert_true(shares_remove(host.store, "shell", &err));
    int64_t revision = store_revision(host.store);
    host.revision = revision;
    assert_true(sql_run(host.store, "ALTER TABLE shares RENAME TO away", NULL, &err));
    queue_review(host.queue);
    assert_int_equal(stop_cause(0), ERROR_NONE);
    assert_int_not_equal(host.revision, revision);

    host.revision = revision;
    assert_true(sql_run(host.store, "ALTER TABLE away RENAME TO shares", NULL, &err));
    queue_review(host.queue);
    assert_int_equal(stop_cause(0), ERROR_NOT_SHARED);
    assert_int_equal(host.revision, revision);
}

#define queue_test(name) cmocka_unit_test_setup_teardown(name, host_setup, end_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        queue_test(peers_take_turns),
        queue_test(the_peer_with_fewer_runs_going_comes_first),
        queue_test(a_peers_own_limit_holds_up_nobody_else),
        queue_test(a_full_queue_refuses_until_there_is_room),
        queue_test(a_used_key_is_refused_and_costs_none_of_the_days_runs),
        queue_test(a_waiting_run_wakes_for_its_turn_or_a_stop),
        queue_test(a_run_keeps_the_first_cause_that_stopped_it),
        queue_test(a_review_heeds_new_limits_and_stops_only_who_lost_access),
        queue_test(a_review_that_cannot_read_the_store_stops_nothing_and_is_due_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
