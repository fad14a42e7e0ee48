#include "tests/unit/unit.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/remove.h"
#include "base/units.h"
#include "base/utf8.h"

static struct error err;

TEST(amounts_are_read_as_people_type_them) {
    static const struct {
        const char *typed;
        enum unit unit;
        int64_t value;
    } cases[] = {
        {"250,000", UNIT_COUNT, 250000}, {" 2M ", UNIT_COUNT, 2000000},
        {"1.1k", UNIT_COUNT, 1100},      {"1 000 000", UNIT_COUNT, 1000000},
        {"2GB", UNIT_BYTES, 2 * GB},     {"1.5 GiB", UNIT_BYTES, 1536 * MB},
        {"10m", UNIT_SECONDS, 600},      {"1h 30min", UNIT_SECONDS, 5400},
        {"90", UNIT_SECONDS, 90},        {"None", UNIT_SECONDS, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = -1;
        assert_true(amount_parse(cases[i].typed, cases[i].unit, &value, &err));
        assert_int_equal(value, cases[i].value);
    }
}

TEST(an_amount_that_could_be_misread_is_refused_by_name) {
    static const char *const cases[] = {
        "1,5GB", "1.000", "-1", "2GB3", "10 min", "1e9", "0.1b", "", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = 0;
        assert_false(amount_parse(cases[i], UNIT_BYTES, &value, &err));
        assert_contains(err.message, cases[i]);
    }
}

TEST(amounts_are_shown_as_people_read_them) {
    assert_string_equal(amount_show(1234567, UNIT_COUNT).text, "1,234,567");
    assert_string_equal(amount_show(1536 * MB, UNIT_BYTES).text, "1.5 GB");
    assert_string_equal(amount_show(900, UNIT_SECONDS).text, "15 min");
    assert_string_equal(amount_show(3660, UNIT_SECONDS).text, "1 h 1 min");
}

TEST(control_sequences_are_made_visible_and_text_is_kept) {
    char *shown = utf8_printable("é\x1b[2J\xc2\x9b\xff\r\n\rx", UTF8_MANY_LINES);
    assert_string_equal(shown, "é\\x1b[2J\\u009b\\xff\n\\x0dx");
    free(shown);
    shown = utf8_printable("a\nb", UTF8_ONE_LINE);
    assert_string_equal(shown, "a\\nb");
    free(shown);
}

TEST(overlong_and_surrogate_forms_are_not_utf8) {
    assert_true(utf8_is_valid("\xf0\x9f\x99\x82", 4));
    assert_false(utf8_is_valid("\xf0\x9f\x99", 3));
    assert_false(utf8_is_valid("\xe0\x80\xaf", 3));
    assert_false(utf8_is_valid("\xed\xa0\x80", 3));
    assert_int_equal(utf8_whole_size("a\xf0\x9f\x99", 4), 1);
}

TEST(a_long_error_is_cut_between_characters) {
    int room = (int)sizeof err.message - 1;
    error_format(&err, ERROR_SYSTEM, "%*s\xc3\xa9", room - 2, "");
    assert_int_equal(strlen(err.message), room);
    error_format(&err, ERROR_SYSTEM, "%*s\xc3\xa9", room - 1, "");
    assert_int_equal(strlen(err.message), room - 1);
}

TEST(a_file_saved_on_windows_reads_like_the_clean_one) {
    static const char utf16[] = "\xff\xfe"
                                "a\0\r\0\n\0\x3d\xd8\x42\xde";
    struct buffer text = {0};
    buffer_add(&text, utf16, sizeof utf16 - 1);
    utf8_normalize_file(&text);
    assert_string_equal(text.data, "a\n\xf0\x9f\x99\x82");
    buffer_free(&text);
}

TEST(base64_of_either_alphabet_comes_back_whole) {
    for (size_t size = 0; size <= 4; size++) {
        char *forms[] = {base64_encode("\xfb\xff\xfe\0", size),
                         base64url_encode("\xfb\xff\xfe\0", size)};
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            struct buffer bytes = {0};
            assert_true(base64_decode(forms[i], &bytes));
            assert_int_equal(bytes.size, size);
            assert_memory_equal(bytes.data, "\xfb\xff\xfe\0", size);
            buffer_free(&bytes);
            free(forms[i]);
        }
    }
}

static void a_deep_locked_tree_is_removed(void **state) {
    struct dir *top = dir_open(*state);
    struct dir *here = dir_open(*state);
    for (int depth = 0; depth < 100; depth++) {
        assert_true(dir_make_child(here, "d"));
        struct dir *below = dir_open_child(here, "d");
        dir_close(here);
        here = below;
    }
    assert_true(dir_make_child(here, "locked") && dir_set_mode(here, "locked", 0));
    dir_close(here);

    assert_true(remove_tree_at(top, "d"));
    struct string_list names = {0};
    assert_true(folder_list(*state, &names, &err));
    assert_int_equal(names.count, 0);
    dir_close(top);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_are_read_as_people_type_them),
        cmocka_unit_test(an_amount_that_could_be_misread_is_refused_by_name),
        cmocka_unit_test(amounts_are_shown_as_people_read_them),
        cmocka_unit_test(control_sequences_are_made_visible_and_text_is_kept),
        cmocka_unit_test(overlong_and_surrogate_forms_are_not_utf8),
        cmocka_unit_test(a_long_error_is_cut_between_characters),
        cmocka_unit_test(a_file_saved_on_windows_reads_like_the_clean_one),
        cmocka_unit_test(base64_of_either_alphabet_comes_back_whole),
        scratch_test(a_deep_locked_tree_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
