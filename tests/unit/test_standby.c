#include "agents/install/version.h"
#include "server/live/standby.h"
#include "tests/unit/unit.h"

enum { ANN = 1, BOB, NO_LIMIT = 0 };

static int ended;

static void end(struct standby *standby) {
    (void)standby;
    ended++;
}

static bool allow(struct standby *standby) {
    (void)standby;
    return true;
}

static void one_that_idles_ends_though_a_client_is_attached(void **state) {
    (void)state;
    struct standbys *all = standbys_new();
    struct standby standby = {"a", ANN, .end = end};
    ended = 0;
    standbys_count_client(all, "a", 1);
    standby_park(all, &standby);
    standby_keep(all, &standby, 1, allow);
    assert_int_equal(ended, 1);
    assert_null(standbys_take(all, "a"));
    standbys_free(all);
}

static void the_one_that_has_waited_longest_gives_way_to_a_run(void **state) {
    (void)state;
    struct standbys *all = standbys_new();
    struct standby three[] = {{"old", BOB, NO_LIMIT, .end = end},
                              {"middle", ANN, 1, .end = end},
                              {"new", BOB, NO_LIMIT, .end = end}};
    for (size_t i = 0; i < 3; i++)
        standby_park(all, &three[i]);

    standbys_make_room(all, &(struct slot_use){"middle", ANN}, 1, 3);
    assert_false(three[0].is_unwanted || three[1].is_unwanted || three[2].is_unwanted);
    standbys_make_room(all, &(struct slot_use){NULL, BOB}, 1, 3);
    assert_true(three[0].is_unwanted && !three[1].is_unwanted && !three[2].is_unwanted);
    standbys_make_room(all, &(struct slot_use){"other", ANN}, 1, NO_LIMIT);
    assert_true(three[1].is_unwanted && !three[2].is_unwanted);

    standbys_close(all);
    for (size_t i = 0; i < 3; i++)
        standby_keep(all, &three[i], NO_LIMIT, allow);
    standbys_free(all);
}

static void a_version_is_found_in_any_line_and_compared_by_its_numbers(void **state) {
    (void)state;
    assert_true(version_is_at_least("2.1.358 (Claude Code)", "2.1.358"));
    assert_true(version_is_at_least("x86 codex-cli 0.1000.0-alpha", "0.177.3"));
    assert_false(version_is_at_least("grok 1.0.9 (4220f3b)", "1.0.41"));
    assert_false(version_is_at_least("9.9", "0.72.0"));
    assert_false(version_is_at_least("", "0.72.0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_that_idles_ends_though_a_client_is_attached),
        cmocka_unit_test(the_one_that_has_waited_longest_gives_way_to_a_run),
        cmocka_unit_test(a_version_is_found_in_any_line_and_compared_by_its_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
