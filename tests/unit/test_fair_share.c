#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/thread.h"
#include "policy/fair_share.h"

static uint64_t take_all(struct fair_claim *claim, uint64_t capacity) {
    while (fair_claim_grow(claim, 1, capacity, 0))
        continue;
    return claim->amount;
}

TEST(each_greedy_owner_leaves_some_for_the_next) {
    struct fair_pool pool = {0};
    struct fair_claim claims[6];
    const uint64_t expected[COUNT_OF(claims)] = {888, 99, 11, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        claims[i] = (struct fair_claim){&pool, .owner = (int64_t)i};
        assert_int_equal(take_all(&claims[i], 1000), expected[i]);
    }
    fair_claim_release(&claims[1]);
    assert_int_equal(take_all(&claims[0], 1000), 888);
    assert_int_equal(take_all(&claims[5], 1000), 88);
}

TEST(an_owners_claims_count_together) {
    struct fair_pool pool = {0};
    struct fair_claim first = {&pool, .owner = 1};
    struct fair_claim second = first;
    assert_true(fair_claim_grow(&first, 50, 64, 0));
    assert_int_equal(take_all(&second, 64), 6);
}

TEST(one_alone_gets_what_cannot_be_divided) {
    assert_true(fair_share_allows(1, 0, 0, 1));
    assert_false(fair_share_allows(1, 1, 0, 1));
    assert_false(fair_share_allows(0, 0, 0, 1));
}

static void *await_one(void *claim) {
    return fair_claim_grow(claim, 1, 1, 60000) ? claim : NULL;
}

TEST(a_patient_claim_gets_what_is_released) {
    struct fair_pool pool = {0};
    struct fair_claim first = {&pool, .owner = 1};
    struct fair_claim second = {&pool, .owner = 2};
    assert_int_equal(take_all(&first, 1), 1);
    assert_false(fair_claim_grow(&second, 1, 1, 5));
    pthread_t thread = {0};
    assert_true(thread_start(await_one, &second, &thread, &(struct error){0}));
    fair_claim_release(&first);
    pthread_join(thread, NULL);
    assert_int_equal(second.amount, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_greedy_owner_leaves_some_for_the_next),
        cmocka_unit_test(an_owners_claims_count_together),
        cmocka_unit_test(one_alone_gets_what_cannot_be_divided),
        cmocka_unit_test(a_patient_claim_gets_what_is_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
