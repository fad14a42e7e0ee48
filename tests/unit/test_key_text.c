#include "tests/unit/unit.h"

#include "auth/key_text.h"
#include "base/memory.h"

#define KEY "sk-made-up_123"

static void assert_key(const char *bytes, size_t size, const char *expected) {
    char *key = NULL;
    struct error err = {0};
    if (!key_text_parse(bytes, size, "MODEL_API_KEY", "key.txt", &key, &err))
        fail_msg("%s: %s", bytes, err.message);
    assert_string_equal(key, expected);
    free(key);
}

TEST(a_key_is_found_however_it_was_saved) {
    static const char *const forms[] = {
        KEY,
        "\n  " KEY " \t\r\n\r\n",
        KEY "\r",
        "\xEF\xBB\xBF" KEY "\r\n",
        "\"" KEY "\"",
        "'" KEY "'\n",
        "`" KEY "`",
        "\xE2\x80\x9C" KEY "\xE2\x80\x9D",
        "\xC2\xA0" KEY "\xE2\x80\x8B",
        "Bearer " KEY,
        "# for guestroom\n" KEY " # the new one\n",
        "MODEL_API_KEY=" KEY,
        "OTHER_NAME = " KEY,
        "api_key: \"" KEY "\"",
        "export KEY=" KEY "\n",
        "export MODEL_API_KEY='" KEY "';\r\n",
        "set MODEL_API_KEY=" KEY,
        "set \"MODEL_API_KEY=" KEY "\"",
        "setx MODEL_API_KEY \"" KEY "\"",
        "$env:MODEL_API_KEY = \"" KEY "\"",
        "OTHER_API_KEY=wrong\nMODEL_API_KEY=old\nMODEL_API_KEY=\"" KEY "\" # mine\nPORT=1\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_key(forms[i], strlen(forms[i]), KEY);
}

TEST(a_key_is_found_in_utf16) {
    assert_key("\xFF\xFEk\0-\0x\0\r\0\n\0", 12, "k-x");
    assert_key("\xFE\xFF\0k\0-\0x", 8, "k-x");
}

TEST(a_key_that_looks_like_an_assignment_stays_whole) {
    static const char *const keys[] = {"QUJDRA==", "QUJDREU=", "dXNlcg=cGFzcw", "id:secret", "a#b"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_key(keys[i], strlen(keys[i]), keys[i]);
}

TEST(what_is_no_key_is_refused_with_the_cause_and_never_quoted) {
    static const char *const cases[][2] = {
        {"", "holds no key"},
        {"# " KEY "\n", "holds no key"},
        {"MODEL_API_KEY=\n", "holds no key"},
        {"export MODEL_API_KEY=\"\"", "holds no key"},
        {KEY "\n" KEY, "has 2 lines, and none sets MODEL_API_KEY"},
        {"A_KEY=" KEY "\nB_KEY=" KEY, "none sets MODEL_API_KEY"},
        {"my key is " KEY, "character 3 is a space"},
        {"\"" KEY "\" \"more\"", "is a space"},
        {"{\"key\":\"" KEY "\"}", "character 1"},
        {KEY "\xE2\x80\xA6", "character 15"},
        {"export MODEL_API_KEY=$(pass show " KEY ")", "a variable or a command"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *key = NULL;
        struct error err = {0};
        if (key_text_parse(cases[i][0], strlen(cases[i][0]), "MODEL_API_KEY", "key.txt", &key,
                           &err))
            fail_msg("%s gave %s", cases[i][0], key);
        assert_contains(err.message, "key.txt");
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, KEY));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_found_however_it_was_saved),
        cmocka_unit_test(a_key_is_found_in_utf16),
        cmocka_unit_test(a_key_that_looks_like_an_assignment_stays_whole),
        cmocka_unit_test(what_is_no_key_is_refused_with_the_cause_and_never_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
