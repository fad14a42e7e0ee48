#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/model_list.h"
#include "gateway/model/model_rules.h"
#include "tests/unit/quoted.h"

static char *only_small[] = {"small", NULL};
static const struct share any_model = {.name = "test", .api = API_OPENAI};
static const struct share small = {.name = "test", .api = API_OPENAI, .models = {only_small, 1}};
static const struct share google = {.name = "test", .api = API_GOOGLE, .models = {only_small, 1}};

static struct error refusal;
static struct {
    char models[100];
    int64_t likely_input;
    struct usage most;
} seen;

static struct quoted judge(const struct share *share, bool web_search, struct buffer *body) {
    const struct model_route route = {.model = share->api == API_GOOGLE ? "small" : NULL};
    AUTO_FINDINGS struct call_findings found = {0};
    if (!model_rules_apply(share, web_search, &route, body, &found, &refusal))
        return swap_quotes(error_code_name(refusal.code), strlen(error_code_name(refusal.code)));
    AUTO_FREE char *models = string_list_join(&found.models, " ");
    text_store(seen.models, sizeof seen.models, models);
    seen.likely_input = call_size_likely_input(&found.size);
    seen.most = call_size_most(&found.size);
    return swap_quotes(body->data, body->size);
}

/* What is sent on, or the code of the refusal. */
static struct quoted outcome(const struct share *share, bool web_search, const char *call) {
    AUTO_BUFFER struct buffer body = {0};
    buffer_add_text(&body, swap_quotes(call, strlen(call)).text);
    return judge(share, web_search, &body);
}

static void assert_outcomes(const struct share *share, const char *const (*cases)[2],
                            size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_string_equal(without_spaces(outcome(share, false, cases[i][0])).text, cases[i][1]);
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
        "{'model':'small','fallbacks':'default'}",
        "{'model':'small','tools':[{'type':'openrouter:advisor','parameters':{'model':'big'}}]}",
        ("{'model':'small','tools':[{'parameters':{'model':'big'},'type':'openrouter:advisor',"
         "'type':'function'}]}"),
        "{'model':'small','tools':[{'type':'openrouter:advisor'}]}",
        "{'model':'small','tools':[{'type':'openrouter:fusion'}]}",
        "{'model':'small','plugins':[{'id':'fusion','analysis_models':['big']}]}",
        "{'model':'small','plugins':[{'id':'auto-router'}]}",
        "{'model':'small','preset':'p'}",
        "{'model':'small','messages':[{'content':[{'type':'new','a':[{'judgeModel':'big'}]}]}]}",
        "{'model':'small','messages':[{'type':'new','input':{'model':'big'}}]}",
        "{'model':'small','messages':[{'type':'new','to':{'model':'big'}}]}",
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
         "{'tool_choice':{'name':'a'},'tools':[{'name':'a'}]}"},
    };
    assert_outcomes(&any_model, cases, COUNT_OF(cases));
}

TEST(googles_hosted_tools_go_in_both_spellings) {
    static const char *const cases[][2] = {
        {"{'tools':[{'googleSearch':{}},{'functionDeclarations':[],'url_context':{}}]}",
         "{'tools':[{'functionDeclarations':[]}]}"},
        {"{'tools':[{'novel':{}},{'filters':{}}],'contents':[]}", "{'contents':[]}"},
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
        "{'model':'@preset/mine'}",
        "{'preset':'mine'}",
        "{'generateContentRequest':{'cachedContent':'cachedContents/1'}}",
        "{'messages':[{'content':[{'type':'new','with':{'type':'web_search_20250305'}}]}]}",
        "{'messages':[{'content':[{'type':'new','with':[{'type':'browse_20270101'}]}]}]}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_string_equal(outcome(&any_model, false, calls[i]).text, "policy");
        assert_string_equal(outcome(&any_model, true, calls[i]).text, calls[i]);
    }
}

#define ADDING(tool)                                                                               \
    "{'type':'tool_addition','tool':{'type':'tool_definition','definition':" tool "}}"

TEST(a_tool_that_a_message_adds_is_judged_as_any_other) {
    static const char *const cases[][2] = {
        {"{'messages':[{'content':[" ADDING("{'type':'web_search_20250305'}") "," ADDING(
             "{'name':'a'}") "]}]}",
         "{'messages':[{'content':[" ADDING("{'name':'a'}") "]}]}"},
        {"{'messages':[{'content':'a'},{'role':'system','content':[" ADDING(
             "{'type':'new'}") "]}]}",
         "{'messages':[{'content':'a'}]}"},
        {"{'messages':[{'content':[{'type':'new','more_tools':[{'type':'new'},{'name':'a'}]}]}]}",
         "{'messages':[{'content':[{'type':'new','more_tools':[{'name':'a'}]}]}]}"},
    };
    assert_outcomes(&any_model, cases, COUNT_OF(cases));
    const char *advised = "{'model':'small','messages':[{'content':[" ADDING(
        "{'type':'advisor_20260301','model':'big'}") "]}]}";
    assert_string_equal(outcome(&small, true, advised).text, "model_not_allowed");
    assert_string_equal(outcome(&any_model, true, advised).text, advised);
}

TEST(the_callers_own_data_and_tools_pass_every_rule) {
#define LOOKALIKE "{'model':'big','preset':'p','tools':[{'type':'web_search'}],'\xc3\xa9':1}"
    static const char *const calls[] = {
        "{'model':'small','tools':[{'name':'a','input_schema':" LOOKALIKE "}],'metadata':" LOOKALIKE
        "}",
        "{'model':'small','tools':[{'parameters':" LOOKALIKE ",'type':'function'}]}",
        "{'model':'small','tools':[{'type':'function','function':{'parameters':" LOOKALIKE "}}]}",
        "{'model':'small','messages':[{'content':[{'input':" LOOKALIKE ",'type':'tool_use'}]}]}",
        "{'model':'small','messages':[{'content':[{'type':'fallback','from':{'model':'big'}}]}]}",
        "{'model':'small','input':[{'type':'web_search_call'},{'type':'web_search_tool_result'}]}",
        "{'model':'small','context_management':{'edits':[{'type':'compact_20260112'}]}}",
        "{'model':'small','tools':[{'type':'wait_20261101'},{'type':'browser_toolset_20260801'}]}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_string_equal(outcome(&small, false, calls[i]).text, calls[i]);
    const char *parts = "{'contents':[{'parts':[{'functionCall':{'args':" LOOKALIKE "}},"
                        "{'functionResponse':{'response':" LOOKALIKE "}}]}]}";
    assert_string_equal(outcome(&google, false, parts).text, parts);
}

TEST(what_is_not_known_is_refused_by_name_only_where_a_rule_needs_to_know) {
    static const char *const calls[] = {
        "{'model':'small','novel':'a'}",
        "{'model':'small','novel':true}",
        "{'model':'small','novel':{}}",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_string_equal(outcome(&any_model, true, calls[i]).text, calls[i]);
        assert_string_equal(outcome(&small, true, calls[i]).text, "model_not_allowed");
        assert_string_equal(outcome(&any_model, false, calls[i]).text, "policy");
        assert_contains(refusal.message, "the field \"novel\"");
    }
    const char *harmless = "{'model':'small','a':-0.5,'b':false,'c':null,'d':[ ]}";
    assert_string_equal(outcome(&small, false, harmless).text, harmless);
    assert_string_equal(outcome(&small, true, "{'model':'small','tools':[{'type':'novel'}]}").text,
                        "model_not_allowed");
    assert_contains(refusal.message, "the tool \"novel\"");
}

TEST(a_call_is_planned_with_its_models_and_the_most_that_it_may_use) {
    const char *call =
        "{'fallbacks':[{'model':'b','max_tokens':9999}],'model':'a','max_tokens':500,"
        "'system':[{'cache_control':{'ttl':'1h'}},{'cache_control':{}}],'tools':["
        "{'type':'advisor_20260301','model':'b'},{'type':'web_search_20250305','max_uses':3}]}";
    outcome(&any_model, true, call);
    assert_string_equal(seen.models, "a b");
    const int64_t most[USAGE_KINDS] = {0, 0, 0, 2 * (((int64_t)strlen(call) + 3) / 4), 500, 3};
    assert_memory_equal(seen.most.count, most, sizeof most);

    outcome(&google, true, "{'generationConfig':{'maxOutputTokens':70,'candidateCount':2}}");
    assert_string_equal(seen.models, "small");
    assert_int_equal(seen.most.count[USAGE_OUTPUT], 140);
    outcome(&any_model, true, "{}");
    assert_int_equal(seen.most.count[USAGE_OUTPUT], 0);
}

TEST(a_picture_counts_as_a_picture_in_each_dialect) {
    static const struct {
        const char *before, *after;
        int64_t tokens;
    } parts[] = {
        {"{'source':{'data':'", "','media_type':'image/png'}}", 1600},
        {"{'image_url':{'url':'data:image/png;base64,", "'}}", 1600},
        {"{'image_url':'data:image\\/png;base64,", "'}", 1600},
        {"{'inlineData':{'mimeType':'image/png','data':'", "'}}", 1600},
        {"{'file_data':'data:application/pdf;base64,", "'}", 640000 / 64},
        {"{'text':'", "'}", 640000 / 4},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct buffer body = {0};
        buffer_format(&body, "{\"messages\":[%s%0640000d%s]}", QUOTED(parts[i].before).data, 0,
                      QUOTED(parts[i].after).data);
        judge(&any_model, true, &body);
        buffer_free(&body);
        assert_true(seen.likely_input > parts[i].tokens &&
                    seen.likely_input < parts[i].tokens + 30);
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
        cmocka_unit_test(a_tool_that_a_message_adds_is_judged_as_any_other),
        cmocka_unit_test(the_callers_own_data_and_tools_pass_every_rule),
        cmocka_unit_test(what_is_not_known_is_refused_by_name_only_where_a_rule_needs_to_know),
        cmocka_unit_test(a_call_is_planned_with_its_models_and_the_most_that_it_may_use),
        cmocka_unit_test(a_picture_counts_as_a_picture_in_each_dialect),
        cmocka_unit_test(a_model_list_keeps_only_what_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
