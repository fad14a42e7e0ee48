#include "tests/unit/unit.h"

#include "base/memory.h"
#include "policy/calendar.h"
#include "policy/price.h"

/* 2026-12-25 12:00 UTC */
#define NOW_MS INT64_C(1798200000000)
#define TODAY (NOW_MS / DAY_MS)
#define CENT (DOLLAR / 100)

static void dollars_are_taken_as_people_type_them(void **state) {
    (void)state;
    static const struct {
        const char *typed;
        int64_t cents;
    } cases[] = {
        {"20", 2000},         {"$20", 2000},
        {" $ 20 ", 2000},     {"20 USD", 2000},
        {"usd20", 2000},      {"US$20", 2000},
        {"20$", 2000},        {"20 dollars", 2000},
        {"1,50", 150},        {"1.5", 150},
        {".5", 50},           {"0,500", 50},
        {"1,500.25", 150025}, {"1.500,25", 150025},
        {"1 500", 150000},    {"1\u202f500,5", 150050},
        {"1'500", 150000},    {"1,000,000", 100000000},
        {"1500,000", 150000}, {"unlimited", 0},
        {"$2k", 200000},      {"1,5K USD", 150000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t amount = -1;
        struct error err;
        if (!amount_parse(cases[i].typed, UNIT_DOLLARS, &amount, &err) ||
            amount != cases[i].cents * CENT)
            fail_msg("%s", cases[i].typed);
    }
}

static void doubtful_dollars_are_refused(void **state) {
    (void)state;
    static const char *const cases[] = {
        "",
        "$",
        "-5",
        "$-5",
        "(5)",
        "€20",
        "20 EUR",
        "C$20",
        "£5",
        "1e3",
        "nan",
        "5 5",
        "1,5,0",
        "1..5",
        "5.",
        "20 cents",
        "k",
        "1.500k",
        "2000k",
        "0.0000000001",
        "1,50.25",
        "2000000",
        "99999999999999999999",
        "1,000,000.000,5",
        "1,500",
        "$1.500",
    };
    int64_t amount = 0;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (amount_parse(cases[i], UNIT_DOLLARS, &amount, &err))
            fail_msg("%s", cases[i]);
    assert_non_null(strstr(err.message, "1500 or 1.5000"));
    assert_true(rate_parse("1.875", &amount, &err));
    assert_int_equal(amount, 1875000000);
    assert_false(rate_parse("1,875", &amount, &err));
}

static void a_small_cost_never_shows_as_none(void **state) {
    (void)state;
    assert_string_equal(amount_show(0, UNIT_DOLLARS).text, "$0.00");
    assert_string_equal(amount_show(20, UNIT_DOLLARS).text, "$0.00000002");
    assert_string_equal(amount_show(4215000, UNIT_DOLLARS).text, "$0.00422");
    assert_string_equal(amount_show(999999999, UNIT_DOLLARS).text, "$1.00");
    assert_string_equal(amount_show(123456 * CENT + 1, UNIT_DOLLARS).text, "$1,234.56");
}

static void a_vendors_spellings_share_a_price_and_neighbours_do_not(void **state) {
    (void)state;
    static const char *const same[][2] = {
        {"claude-sonnet-4-5", "claude-sonnet-4-5-20250929[1m]"},
        {"claude-sonnet-4-5", "anthropic/claude-sonnet-4.5"},
        {"claude-sonnet-4-5", "Claude-Sonnet-4-5@20250929"},
        {"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"},
        {"gemini-2.5-pro", "models/gemini-2.5-pro"},
        {"gpt-5-nano", "openai/gpt-5-nano-2025-08-07"},
        {"grok-4-0709", "x-ai/grok-4"},
    };
    static const char *const unknown[] = {
        "claude-opus-5-77",
        "claude-sonnet-4-55",
        "claude-sonnet-4-5-fast",
        "gemini-2.5-pro-ultra",
        "gpt-5:online",
        "someone/gpt-5",
        "gpt",
        "-latest",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_non_null(price_find(NULL, same[i][0], TODAY));
        assert_ptr_equal(price_find(NULL, same[i][0], TODAY), price_find(NULL, same[i][1], TODAY));
    }
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_null(price_find(NULL, unknown[i], TODAY));
    assert_ptr_not_equal(price_find(NULL, "gpt-4o", TODAY),
                         price_find(NULL, "gpt-4o-2024-05-13", TODAY));
}

static int64_t cost_of(const char *model, int64_t day, int64_t input) {
    struct usage usage = {.count[USAGE_INPUT] = input};
    return price_apply(price_find(NULL, model, day), usage).nanodollars;
}

static void a_price_follows_the_context_and_the_day_to_the_last_token(void **state) {
    (void)state;
    assert_int_equal(cost_of("text-embedding-3-small", TODAY, 1), 20);
    assert_int_equal(cost_of("gemini-2.5-pro", TODAY, 200000), 25 * CENT);
    assert_int_equal(cost_of("gemini-2.5-pro", TODAY, 200001), 50 * CENT + 2500);
    assert_int_equal(cost_of("gemini-3.6-flash", TODAY + 7, 1000000), 150 * CENT);
    assert_int_equal(cost_of("o1-pro", TODAY, INT64_MAX), 100000 * DOLLAR);
    assert_int_equal(cost_of("o1-pro", TODAY, -5), 0);
}

static void months_end_where_the_calendar_says(void **state) {
    (void)state;
    assert_string_equal(day_show(0).text, "1970-01-01");
    assert_string_equal(day_show(day_starting_month(TODAY)).text, "2026-12-01");
    assert_string_equal(day_show(day_starting_next_month(TODAY)).text, "2027-01-01");
    assert_string_equal(day_show(day_starting_next_month(TODAY + 410) - 1).text, "2028-02-29");
}

static void an_expiry_is_a_duration_or_a_date_that_can_be_read_one_way(void **state) {
    (void)state;
    int64_t at = 0;
    int64_t midnight = 0;
    struct error err;
    assert_true(expiry_parse("2 weeks", NOW_MS, &at, &err));
    assert_int_equal(at, NOW_MS + 14 * DAY_MS);
    assert_true(expiry_parse("2026-12-26T14:00:00.000+02:00", NOW_MS, &at, &err));
    assert_int_equal(at, NOW_MS + DAY_MS);
    assert_true(expiry_parse("2027-01-31", NOW_MS, &at, &err));
    assert_true(expiry_parse("2027-02-01 00:00", NOW_MS, &midnight, &err));
    assert_int_equal(at, midnight);
    assert_true(expiry_parse("in 1 month", NOW_MS, &at, &err) && at == NOW_MS + 31 * DAY_MS);
    assert_true(expiry_parse("1y", NOW_MS, &at, &err) && at == NOW_MS + 365 * DAY_MS);
    assert_true(expiry_parse("2mo", NOW_MS + 6 * DAY_MS, &at, &err));
    assert_string_equal(day_show(at / DAY_MS).text, "2027-02-28");
    assert_true(expiry_parse("3m", NOW_MS, &at, &err) && at == NOW_MS + 180000);
    assert_true(expiry_parse("30m", NOW_MS, &at, &err) && at == NOW_MS + 1800000);
    assert_false(expiry_parse("3M", NOW_MS, &at, &err));
    assert_non_null(strstr(err.message, "3min or 3mo"));
    static const char *const refused[] = {"30",         "0d",         "-1d",
                                          "01/02/2027", "2027-02-29", "2027-01-31 25:00",
                                          "2026-01-01", "soon",       ""};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(expiry_parse(refused[i], NOW_MS, &at, &err));
}

static void a_period_takes_in_the_whole_day_on_which_it_began(void **state) {
    (void)state;
    int days = 0;
    struct error err;
    assert_true(since_parse("30d", NOW_MS, &days, &err) && days == 31);
    assert_true(since_parse("Month", NOW_MS, &days, &err) && days == 25);
    assert_true(since_parse("2026-12-25", NOW_MS, &days, &err) && days == 1);
    assert_false(since_parse("2026-12-26", NOW_MS, &days, &err));
    assert_true(since_parse("yesterday", NOW_MS, &days, &err) && days == 2);
    assert_true(since_parse("2 weeks ago", NOW_MS, &days, &err) && days == 15);
    assert_true(since_parse("1 month", NOW_MS, &days, &err) && days == 31);
    assert_true(since_parse("99y", NOW_MS, &days, &err) && days > 56 * 365);
    assert_false(since_parse("3m", NOW_MS, &days, &err));
    assert_non_null(strstr(err.message, "3min or 3mo"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dollars_are_taken_as_people_type_them),
        cmocka_unit_test(doubtful_dollars_are_refused),
        cmocka_unit_test(a_small_cost_never_shows_as_none),
        cmocka_unit_test(a_vendors_spellings_share_a_price_and_neighbours_do_not),
        cmocka_unit_test(a_price_follows_the_context_and_the_day_to_the_last_token),
        cmocka_unit_test(months_end_where_the_calendar_says),
        cmocka_unit_test(an_expiry_is_a_duration_or_a_date_that_can_be_read_one_way),
        cmocka_unit_test(a_period_takes_in_the_whole_day_on_which_it_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
