#include "tests/unit/unit.h"

#include "base/memory.h"
#include "policy/host_rule.h"

static bool allows(const char *typed, const char *asked) {
    struct error err;
    char *rule = NULL;
    struct authority target;
    assert_true(host_rule_parse(typed, &rule, &err));
    assert_true(authority_parse(asked, &target));
    AUTO_STRINGS struct string_list rules = {0};
    string_list_adopt(&rules, rule);
    return host_rules_allow(&rules, target.host, target.port);
}

TEST(what_people_type_becomes_one_spelling) {
    static const char *const cases[][2] = {
        {" PyPI.org. ", "pypi.org"},
        {"https://me:secret@GitHub.com/a/b?c#d", "github.com"},
        {"http://localhost:08080/", "localhost:8080"},
        {".github.com", "*.github.com"},
        {"*.github.com:443", "*.github.com:443"},
        {"0:0::1", "[::1]"},
        {"[::FFFF:10.0.0.5]:80", "10.0.0.5:80"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        char *rule = NULL;
        assert_true(host_rule_parse(cases[i][0], &rule, &err));
        assert_string_equal(rule, cases[i][1]);
        free(rule);
    }
}

TEST(what_is_no_host_is_refused_with_advice) {
    static const char *const cases[][2] = {
        {"*", "turn the network on"}, {"10.0.0.0/8", "each address"}, {"127.1", "in full"},
        {"0x7f000001", "in full"},    {"*.0.0.1", "in full"},         {"", "pypi.org"},
        {"a.org b.org", "give one"},  {"a.org:0", "from 1 to 65535"}, {"a.org:65536", "from 1 to"},
        {"a.*.org", "*.github.com"},  {"b\xc3\xbcro.de", "ASCII"},    {"[a.org]", "give one"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        char *rule = NULL;
        assert_false(host_rule_parse(cases[i][0], &rule, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

TEST(a_name_allows_itself_alone) {
    assert_true(allows("example.org", "EXAMPLE.org.:443"));
    assert_false(allows("example.org", "www.example.org:443"));
    assert_false(allows("example.org", "example.org.evil.test:443"));
}

TEST(a_wildcard_allows_only_what_lies_below_its_name) {
    assert_true(allows("*.example.org", "a.b.example.org:443"));
    assert_false(allows("*.example.org", "example.org:443"));
    assert_false(allows("*.example.org", "badexample.org:443"));
}

TEST(a_port_narrows_a_rule) {
    assert_true(allows("[::1]:8080", "[0::1]:8080"));
    assert_false(allows("[::1]:8080", "[::1]:8081"));
    assert_true(allows("::1", "[::1]:8081"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_people_type_becomes_one_spelling),
        cmocka_unit_test(what_is_no_host_is_refused_with_advice),
        cmocka_unit_test(a_name_allows_itself_alone),
        cmocka_unit_test(a_wildcard_allows_only_what_lies_below_its_name),
        cmocka_unit_test(a_port_narrows_a_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
