#include "tests/unit/unit.h"

#include "base/cleanup.h"
#include "server/admin/sessions.h"

TEST(a_session_lasts_while_it_is_used_and_ends_when_idle) {
    struct sessions *sessions = sessions_new();
    char *token = sessions_begin(sessions, 0);

    assert_false(sessions_use(sessions, NULL, 0));
    assert_false(sessions_use(sessions, "", 0));
    int64_t now = 0;
    for (int visit = 0; visit < 3; visit++) {
        now += SESSION_IDLE_MS - 1;
        assert_true(sessions_use(sessions, token, now));
    }
    assert_false(sessions_use(sessions, token, now + SESSION_IDLE_MS));

    free(token);
    sessions_free(sessions);
}

TEST(one_session_too_many_ends_the_idlest) {
    struct sessions *sessions = sessions_new();
    char *tokens[MOST_SESSIONS + 1];
    for (int i = 0; i < MOST_SESSIONS; i++)
        tokens[i] = sessions_begin(sessions, i);
    assert_true(sessions_use(sessions, tokens[0], 100));

    tokens[MOST_SESSIONS] = sessions_begin(sessions, 101);
    for (int i = 0; i <= MOST_SESSIONS; i++) {
        assert_int_equal(sessions_use(sessions, tokens[i], 102), i != 1);
        free(tokens[i]);
    }
    sessions_free(sessions);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_lasts_while_it_is_used_and_ends_when_idle),
        cmocka_unit_test(one_session_too_many_ends_the_idlest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
