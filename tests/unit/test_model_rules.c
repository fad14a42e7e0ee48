#include "tests/unit/unit.h"

#include "base/memory.h"
#include "gateway/model/model_rules.h"
#include "tests/unit/quoted.h"

static char *only_small[] = {"small", NULL};
static const struct share any_model = {.name = "test", .api = API_OPENAI};
static const struct share small = {.name = "test", .api = API_OPENAI, .models = {only_small, 1}};
static const struct share google = {.name = "test", .api = API_GOOGLE, .models = {only_small, 1}};

/* What is sent on, or the code of the refusal. */
static struct quoted outcome(const struct share *share, bool web_search, const char *call) {
    const struct model_route route = {.model = share->api == API_GOOGLE ? "small" : NULL};
    const struct quoted sent = swap_quotes(call, strlen(call));
    AUTO_MODEL_BODY struct model_body body = {0};
    struct error err;
    if (model_rules_apply(share, web_search, &route, (struct span){sent.text, strlen(call)}, &body,
                          &err))
        return swap_quotes(body.bytes.data, body.bytes.size);
    return swap_quotes(error_code_name(err.code), strlen(error_code_name(err.code)));
}

static void assert_outcomes(const struct share *share, const char *const (*cases)[2],
                            size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_string_equal(outcome(share, false, cases[i][0]).text, cases[i][1]);
}

TEST(a_call_that_needs_no_change_keeps_its_bytes) {
    const char *call = " { 'model' : 'sm\\u0061ll', 'n': 0.1, 'seed': 18446744073709551615,\n"
                       "'input': '\\ud83d \\u0000 \xff \\\\', 'tools': [{'type': 'function'}] }\n";
    assert_string_equal(outcome(&small, false, call).text, call);
}

TEST(no_spelling_of_another_model_gets_through) {
    static const char *const calls[] = {
        "{'model':'big'}",
        "{'model':'big','model':'small'}",
        "{'model':'small','model':'big'}",
        "{'model':'small','MODEL':'big'}",
        "{'model':'small','m\\u006fdel':'big'}",
        "{'model':'small\\u0000big'}",
        "{'model':['big']}",
        "{'model':'small','models':['big']}",
        "{'model':'small','fallbacks':[{'model':'big'}]}",
        "{'model':'small','tools':[{'type':'advisor','model':'big'}]}",
        "{'Model':'small'}",
        "{}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_string_equal(outcome(&small, true, calls[i]).text, "model_not_allowed");
        assert_string_equal(outcome(&any_model, true, calls[i]).text, calls[i]);
    }
}

TEST(a_body_that_cannot_be_checked_is_refused) {
    static const char *const calls[] = {
        "",
        "\x1f\x8b\x08",
        "[]",
        "{'model':'small'} {'model':'big'}",
        "{'model':'small',}",
        "{'model':'small'/*,'x':'*/,'model':'big'}",
        "{'model':'small','\\x6dodel':'big'}",
        "{'model':'small','tool\xc5\xbf':[]}",
        "{'model':'small\\'}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_string_equal(outcome(&small, true, calls[i]).text, "bad_request");
}

TEST(a_call_that_would_outlive_its_caller_is_refused) {
    assert_string_equal(outcome(&any_model, true, "{'background':true}").text, "blocked");
    assert_string_equal(outcome(&any_model, true, "{'background':false}").text,
                        "{'background':false}");
}

TEST(hosted_tools_go_and_everything_else_keeps_its_bytes) {
    static const char *const cases[][2] = {
        {"{'t':0.10,'tools':[{'type':'web_search_20250305','name':'web_search'},{'name':'\\ud83d'}]"
         "}",
         "{'t':0.10,'tools':[{'name':'\\ud83d'}]}"},
        {"{'tools':[{'type':'bash_20250124'},{'type':'web_fetch_20250910'},{'type':'code_execution_"
         "20250825'}],'mcp_servers':[{}]}",
         "{'tools':[{'type':'bash_20250124'}]}"},
        {"{'tools':[{'type':'mcp'},{'type':'x_search'},{'type':'not_invented_yet'},{'type':'custom'"
         "}]}",
         "{'tools':[{'type':'custom'}]}"},
        {"{'tools':[{'type':'shell'},{'type':'shell','environment':{'type':'container_auto'}}]}",
         "{'tools':[{'type':'shell'}]}"},
        {"{'input':['a',{'type':'additional_tools','tools':[{'type':'namespace','tools':[{'type':'"
         "web_search'}]}]}]}",
         "{'input':['a',{'type':'additional_tools','tools':[{'type':'namespace','tools':[]}]}]}"},
        {"{'web_search_options':{},'search_parameters':{},'plugins':[{'id':'web'}],'n':1}",
         "{'n':1}"},
        {"{'tools':[],'Tools':[{'type':'web_search','type':'function'},{'googleSearch':{}},'web']}",
         "{'tools':[]}"},
    };
    assert_outcomes(&any_model, cases, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(outcome(&any_model, true, cases[i][0]).text, cases[i][0]);
}

TEST(a_choice_of_a_removed_tool_goes_with_it) {
    static const char *const cases[][2] = {
        {"{'tool_choice':'required','tools':[{'type':'web_search'}],'parallel_tool_calls':true}",
         "{}"},
        {"{'tool_choice':{'name':'web_search'},'tools':[{'type':'web_search_20250305'},{'name':'a'}"
         "]}",
         "{'tools':[{'name':'a'}]}"},
        {"{'tool_choice':{'name':'a'},'tools':[{'type':'web_search_20250305'},{'name':'a'}]}",
         "{'tools':[{'name':'a'}],'tool_choice':{'name':'a'}}"},
    };
    assert_outcomes(&any_model, cases, COUNT_OF(cases));
}

TEST(googles_hosted_tools_go_in_both_spellings) {
    static const char *const cases[][2] = {
        {"{'tools':[{'googleSearch':{}},{'functionDeclarations':[],'url_context':{}}]}",
         "{'tools':[{'functionDeclarations':[]}]}"},
        {"{'model':'models/small','tools':{'code_execution':{}},'toolConfig':{}}",
         "{'model':'models/small'}"},
    };
    assert_outcomes(&google, cases, COUNT_OF(cases));
}

TEST(a_search_that_cannot_be_removed_is_refused) {
    static const char *const calls[] = {
        "{'model':'gpt-4o-search-preview'}",
        "{'model':'a/b:online'}",
        "{'prompt':{'id':'pmpt_1'}}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_string_equal(outcome(&any_model, false, calls[i]).text, "policy");
        assert_string_equal(outcome(&any_model, true, calls[i]).text, calls[i]);
    }
}

TEST(a_model_list_keeps_only_what_is_shared) {
    struct buffer out = {0};
    struct error err;
    assert_true(model_list_filter(
        &small,
        QUOTED("{'data':[{'id':'big','name':'small'},{'id':'small','p':1e-7}],'more':false}"), &out,
        &err));
    assert_string_equal(swap_quotes(out.data, out.size).text,
                        "{'data':[{'id':'small','p':1e-7}],'more':false}");
    buffer_free(&out);
    assert_false(model_list_filter(&small, QUOTED("<html>big"), &out, &err));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_needs_no_change_keeps_its_bytes),
        cmocka_unit_test(no_spelling_of_another_model_gets_through),
        cmocka_unit_test(a_body_that_cannot_be_checked_is_refused),
        cmocka_unit_test(a_call_that_would_outlive_its_caller_is_refused),
        cmocka_unit_test(hosted_tools_go_and_everything_else_keeps_its_bytes),
        cmocka_unit_test(a_choice_of_a_removed_tool_goes_with_it),
        cmocka_unit_test(googles_hosted_tools_go_in_both_spellings),
        cmocka_unit_test(a_search_that_cannot_be_removed_is_refused),
        cmocka_unit_test(a_model_list_keeps_only_what_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
