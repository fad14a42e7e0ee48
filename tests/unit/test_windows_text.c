#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/windows_text.h"

static void assert_all_have_problem(const char *const *names, const char *problem) {
    for (; *names; names++) {
        const char *found = windows_name_problem(*names);
        if (!found || !strstr(found, problem))
            fail_msg("\"%s\" %s", *names, found ? found : "was accepted");
    }
}

TEST(names_that_windows_cannot_hold_are_refused_with_the_reason) {
    assert_all_have_problem((const char *[]){"nul", "NUL", "aux.txt", "Con.tar.gz", "prn .c",
                                             "com1", "LPT9.log", "com²", "conin$", NULL},
                            "device");
    assert_all_have_problem((const char *[]){"a:b", "a::$DATA", "..\\up", "why?", "a*", "<", "a|b",
                                             "\"", "two\nlines", NULL},
                            "forbids");
    assert_all_have_problem((const char *[]){".git.", ".git ", "..", NULL}, "dot or a space");
    assert_all_have_problem((const char *[]){"caf\xE9", NULL}, "Unicode");
}

TEST(names_that_only_look_reserved_are_accepted) {
    const char *names[] = {"null", "console.c", "com10", "com", ".nul", "a.aux", " a", "héllo"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_null(windows_name_problem(names[i]));
}

static void assert_round_trip(const char *text, const uint16_t *units, size_t count) {
    uint16_t *wide = utf16_from_utf8(text);
    char *back = utf8_from_utf16(units, count);
    assert_memory_equal(wide, units, (count + 1) * sizeof *units);
    assert_string_equal(back, text);
    free(wide);
    free(back);
}

TEST(every_name_on_a_windows_disk_survives_the_trip_through_utf8) {
    assert_round_trip("", (uint16_t[]){0}, 0);
    assert_round_trip("aé€😀", (uint16_t[]){'a', 0xE9, 0x20AC, 0xD83D, 0xDE00, 0}, 5);
    assert_round_trip("\xED\xA0\xBDx", (uint16_t[]){0xD83D, 'x', 0}, 2);
    assert_round_trip("\xED\xB8\x80\xED\xA0\xBD", (uint16_t[]){0xDE00, 0xD83D, 0}, 2);
}

TEST(bytes_that_are_not_utf8_have_no_utf16) {
    assert_null(utf16_from_utf8("caf\xE9"));
    assert_null(utf16_from_utf8("\xC0\xAF"));
    assert_null(utf16_from_utf8("\xED\xA0"));
}

static void assert_line(char *(*join)(const struct string_list *), const char *argument,
                        const char *expected) {
    char *items[] = {"run", (char *)argument, NULL};
    char *line = join(&(struct string_list){.items = items, .count = 2});
    if (expected)
        assert_string_equal(line, expected);
    else
        assert_null(line);
    free(line);
}

TEST(a_command_line_doubles_only_the_backslashes_before_a_quote) {
    assert_line(windows_command_line, "C:\\plain\\", "run C:\\plain\\");
    assert_line(windows_command_line, "", "run \"\"");
    assert_line(windows_command_line, "a\\b c\\\\", "run \"a\\b c\\\\\\\\\"");
    assert_line(windows_command_line, "say \\\"hi\"", "run \"say \\\\\\\"hi\\\"\"");
    assert_line(windows_command_line, "two\nlines", "run \"two\nlines\"");
}

TEST(a_batch_line_quotes_operators_and_refuses_what_quotes_cannot_hold) {
    assert_line(windows_batch_line, "--print", "\"run --print\"");
    assert_line(windows_batch_line, "a&calc", "\"run \"a&calc\"\"");
    const char *unsafe[] = {"%PATH%", "!PATH!", "\"&calc", "a\nb", "a\rb"};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        assert_line(windows_batch_line, unsafe[i], NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_windows_cannot_hold_are_refused_with_the_reason),
        cmocka_unit_test(names_that_only_look_reserved_are_accepted),
        cmocka_unit_test(every_name_on_a_windows_disk_survives_the_trip_through_utf8),
        cmocka_unit_test(bytes_that_are_not_utf8_have_no_utf16),
        cmocka_unit_test(a_command_line_doubles_only_the_backslashes_before_a_quote),
        cmocka_unit_test(a_batch_line_quotes_operators_and_refuses_what_quotes_cannot_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
