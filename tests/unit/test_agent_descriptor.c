#include "tests/unit/unit.h"

#include "agents/descriptor/descriptor.h"
#include "base/text.h"

/* A right descriptor with the fields of `change` put in; null takes one out. Quotes are single. */
static struct error parse_with(const char *change) {
    AUTO_FREE char *quoted = text_copy(change);
    for (char *c = strchr(quoted, '\''); c; c = strchr(c, '\''))
        *c = '"';
    AUTO_JSON json_t *fields = json_loads(quoted, 0, NULL);
    AUTO_JSON json_t *descriptor = json_pack("{si ss ss s{s[s]} s[]}", "format", 1, "title", "T",
                                             "dialect", "text", "program", "names", "t", "launch");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (fields, key, value)
        json_is_null(value) ? json_object_del(descriptor, key)
                            : json_object_set(descriptor, key, value);

    AUTO_FREE char *text = json_to_text(descriptor);
    AUTO_AGENT struct agent *agent = NULL;
    struct error err = {0};
    return descriptor_parse("t", text, strlen(text), &agent, &err) ? (struct error){0} : err;
}

TEST(every_built_in_descriptor_is_right) {
    struct string_list names = {0};
    struct error err = {0};
    assert_true(agent_names(*state, &names, &err));
    assert_int_equal(names.count, 9);
    for (size_t i = 0; i < names.count; i++) {
        struct agent *agent = NULL;
        if (!agent_load(*state, names.items[i], &agent, &err))
            fail_msg("%s", err.message);
        agent_release(&agent);
    }
    string_list_free(&names);
}

TEST(a_wrong_field_is_named) {
    static const char *const cases[][2] = {
        {"{'format': 2, 'new': 1}", "format: this is for a later guestroom"},
        {"{'format': null}", "format: must be 1"},
        {"{'title': null}", "title: this field is missing"},
        {"{'titel': 'T'}", "titel: no such field"},
        {"{'dialect': 'klingon'}", "dialect: must be one of antigravity, claude"},
        {"{'program': {'names': 't'}}", "program.names: must be a list"},
        {"{'program': {}}", "program: give either names or system"},
        {"{'key': {'provider': 'acme'}}", "key.provider: must be anthropic"},
        {"{'key': {'variable': 'K'}}", "key: give either a provider"},
        {"{'key': {'hosts': ['API.example']}}", "key.hosts[0]: write it as api.example"},
        {"{'login': {'file': '/etc/x', 'hosts': []}}", "login.file: must be a relative path"},
        {"{'hooks': ['.a', 'a/../../b']}", "hooks[1]: must be a relative path"},
        {"{'sessions': '.t\\\\s'}", "sessions: must be a relative path"},
        {"{'obeys': ['jail']}", "obeys[0]: must be web_search, edits or shell"},
        {"{'launch': [{}, {'when': 'shell off'}]}", "launch[1].when: \"shell off\" is no cond"},
        {"{'launch': [{'when': 'login', 'refuse': 'x'}]}", "launch[0].when: a refusal"},
        {"{'launch': [{'arguments': ['{promt}']}]}", "launch[0].arguments[0]: {promt} is no"},
        {"{'launch': [{'environment': {'A': 1}}]}", "launch[0].environment.A: must be text"},
        {"{'launch': [{'files': {'../a': ''}}]}", "launch[0].files.../a: must be a relative"},
        {"{'launch': [{'files': {'a': {'b': ['{x}']}}}]}", "launch[0].files.a.b[0]: {x} is no"},
    };
    assert_int_equal(parse_with("{'launch': [{'note': 'n', 'input': '{ a } ${A}'}]}").code,
                     ERROR_NONE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct error err = parse_with(cases[i][0]);
        assert_contains(err.message, cases[i][1]);
        assert_int_equal(err.code, ERROR_BAD_DESCRIPTOR);
    }
}

TEST(a_model_name_cannot_be_a_flag_or_end_a_string) {
    struct error err;
    assert_true(agent_check_model("claude-opus-5-6[1m]", &err));
    assert_true(agent_check_model("Gemini 3 Pro (High)", &err));
    assert_true(agent_check_model("vendor/model:free", &err));
    assert_false(agent_check_model("--trust", &err));
    assert_false(agent_check_model("a'\nb", &err));
    assert_false(agent_check_model("", &err));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_built_in_descriptor_is_right),
        cmocka_unit_test(a_wrong_field_is_named),
        cmocka_unit_test(a_model_name_cannot_be_a_flag_or_end_a_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
