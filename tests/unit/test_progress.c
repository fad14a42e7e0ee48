#include "cli/terminal/progress.h"

#include "base/units.h"

#include <setjmp.h>

#include <cmocka.h>

static void expect(struct progress_bar *bar, int64_t seconds, int64_t megabytes,
                   const char *ending) {
    struct buffer text = {0};
    progress_describe(bar, "Sending", (uint64_t)(megabytes * MB), 100 * MB, seconds * 1000, &text);
    assert_string_equal(strchr(text.data, ']') + 1, ending);
    buffer_free(&text);
}

static void the_time_left_follows_the_pace_and_forgets_a_stall(void **state) {
    (void)state;
    struct progress_bar bar = {0};
    expect(&bar, 100, 10, "  10% of 100 MB");
    expect(&bar, 104, 11, "  11% of 100 MB, 6 min left");
    expect(&bar, 108, 50, "  50% of 100 MB, 11 s left");
    expect(&bar, 120, 50, "  50% of 100 MB");
    expect(&bar, 121, 60, "  60% of 100 MB");
    expect(&bar, 125, 80, "  80% of 100 MB, 5 s left");
    expect(&bar, 126, 200, " 100% of 100 MB");
}

static void the_bar_goes_back_only_for_a_transfer_that_starts_again(void **state) {
    (void)state;
    struct progress_bar bar = {0};
    expect(&bar, 100, 60, "  60% of 100 MB");
    expect(&bar, 101, 55, "  60% of 100 MB");
    expect(&bar, 102, 1, "   1% of 100 MB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_left_follows_the_pace_and_forgets_a_stall),
        cmocka_unit_test(the_bar_goes_back_only_for_a_transfer_that_starts_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
