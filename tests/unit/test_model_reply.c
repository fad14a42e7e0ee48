#include "tests/unit/unit.h"

#include "base/memory.h"
#include "gateway/model/chat_usage.h"
#include "gateway/model/model_error.h"
#include "gateway/model/usage_meter.h"
#include "tests/unit/quoted.h"

enum { ESTIMATED_INPUT = 1000 };

static struct usage_meter meter_of(const char *reply, enum reply_end end) {
    struct usage_meter meter = {0};
    for (const char *next = reply; *next; next++)
        usage_meter_add(&meter, (struct span){*next == '\'' ? "\"" : next, 1});
    usage_meter_finish(&meter, ESTIMATED_INPUT, end);
    return meter;
}

static void assert_usage(const char *reply, bool whole, int64_t input, int64_t output) {
    struct usage_meter meter = meter_of(reply, whole ? REPLY_WHOLE : REPLY_ABANDONED);
    assert_int_equal(meter.pass_count, 1);
    assert_int_equal(usage_input_tokens(meter.passes[0].usage), input);
    assert_int_equal(usage_output_tokens(meter.passes[0].usage), output);
    usage_meter_free(&meter);
}

/* Each pass is "MODEL: plain, cache read, cache write, that for an hour, output, searches;". */
static void assert_passes(const char *reply, enum reply_end end, const char *expected) {
    struct usage_meter meter = meter_of(reply, end);
    struct buffer shown = {0};
    for (size_t i = 0; i < meter.pass_count; i++) {
        buffer_format(&shown, "%s:", meter.passes[i].model);
        for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
            buffer_format(&shown, " %d", (int)meter.passes[i].usage.count[kind]);
        buffer_add_text(&shown, meter.passes[i].usage.estimated ? " estimated;" : ";");
    }
    assert_string_equal(shown.data, expected);
    buffer_free(&shown);
    usage_meter_free(&meter);
}

TEST(usage_is_read_in_each_dialect) {
    assert_usage(
        "event: message_start\ndata: {'message':{'usage':{'input_tokens':5,"
        "'cache_creation_input_tokens':10,'cache_read_input_tokens':100,'output_tokens':1}}}\n\n"
        ": it's a comment\n\ndata: {'usage':{'output_tokens':42}}\n\n",
        true, 115, 42);
    assert_usage("data: {'usage':null}\r\n\r\ndata: {'choices':[],'usage':{'prompt_tokens':7,"
                 "'prompt_tokens_details':{'cached_tokens':6},'completion_tokens':3,'cost':0.25}}",
                 true, 7, 3);
    assert_usage("{'usage':{'prompt_tokens':7,'completion_tokens':3,'total_tokens':50}}", true, 7,
                 43);
    assert_usage("data: {'response':{'usage':{'input_tokens':9,'output_tokens':8}}}\n\n", false, 9,
                 8);
    assert_usage(
        "[{\n 'usageMetadata': {\n 'promptTokenCount': 4,\n 'candidatesTokenCount': 1\n}},\n"
        "{'usageMetadata':{'promptTokenCount':4,'candidatesTokenCount':6,'thoughtsTokenCount':20}}"
        "]",
        true, 4, 26);
}

TEST(anthropics_replies_give_each_kind_and_the_model) {
#define CACHE "'cache_read_input_tokens':9000,'cache_creation_input_tokens':700,"
#define BY_TIME                                                                                    \
    "'cache_creation':{'ephemeral_5m_input_tokens':200,'ephemeral_1h_input_tokens':500},"
#define SEARCHES "'server_tool_use':{'web_search_requests':2,'web_fetch_requests':5}"
    const char *expected = "claude-sonnet-4-5-20250929: 12 9000 200 500 340 2;";
    assert_passes(
        "{'model':'claude-sonnet-4-5-20250929','usage':{'input_tokens':12," CACHE BY_TIME
        "'output_tokens':340,'output_tokens_details':{'thinking_tokens':40}," SEARCHES "},"
        "'content':[{'type':'text','text':'Hi'},{'type':'tool_use','input':{'model':'x'}}]}",
        REPLY_WHOLE, expected);
    assert_passes(
        "event: message_start\ndata: {'type':'message_start','message':{'model':"
        "'claude-sonnet-4-5-20250929','usage':{'input_tokens':12," CACHE BY_TIME
        "'output_tokens':1}}}\n\n"
        "event: content_block_delta\ndata: {'delta':{'type':'text_delta','text':'Hi'}}\n\n"
        "event: message_delta\ndata: {'delta':{'stop_reason':'end_turn'},'usage':{"
        "'input_tokens':12," CACHE "'output_tokens':340," SEARCHES "}}\n\n",
        REPLY_WHOLE, expected);
}

TEST(each_iteration_is_counted_once_for_its_own_model) {
#define COMPACTION "{'type':'compaction','input_tokens':150000,'output_tokens':3000}"
#define ANSWER "{'type':'message','model':null,'input_tokens':20,'output_tokens':5}"
    assert_passes(
        "{'model':'m','usage':{'input_tokens':20,'output_tokens':5,'iterations':[" COMPACTION
        "," ANSWER "]}}",
        REPLY_WHOLE, "m: 150000 0 0 0 3000 0;m: 20 0 0 0 5 0;");
    assert_passes("{'usage':{'iterations':[" COMPACTION
                  "],'input_tokens':20,'output_tokens':5},'model':'m'}",
                  REPLY_WHOLE, "m: 150000 0 0 0 3000 0;m: 20 0 0 0 5 0;");
    assert_passes(
        "data: {'message':{'model':'m','usage':{'input_tokens':20,'iterations':[" ANSWER "]}}}\n\n"
        "data: {'usage':{'input_tokens':40,'output_tokens':10," SEARCHES ",'iterations':[" ANSWER
        ",{'type':'advisor_message','model':'big','input_tokens':8," CACHE BY_TIME
        "'output_tokens':900}," ANSWER "]}}\n\n",
        REPLY_WHOLE, "m: 20 0 0 0 5 0;big: 8 9000 200 500 900 0;m: 20 0 0 0 5 2;");
    assert_passes(
        "{'model':'second','usage':{'input_tokens':400,'output_tokens':60,'iterations':["
        "{'type':'message','model':'first','input_tokens':500,'output_tokens':7},"
        "{'type':'fallback_message','model':'second','input_tokens':400,'output_tokens':60}]}}",
        REPLY_WHOLE, "first: 500 0 0 0 7 0;second: 400 0 0 0 60 0;");
    assert_passes("{'model':'m','usage':{'input_tokens':20,'output_tokens':5,'iterations':[]}}",
                  REPLY_WHOLE, "m: 20 0 0 0 5 0;");
}

TEST(openais_replies_have_the_cache_taken_out_of_their_input) {
#define CHAT_USAGE                                                                                 \
    "'usage':{'prompt_tokens':2000,'completion_tokens':300,'total_tokens':2300,"                   \
    "'prompt_tokens_details':{'cached_tokens':1536,'cache_write_tokens':400,'audio_tokens':0},"    \
    "'completion_tokens_details':{'reasoning_tokens':256}}"
    const char *expected = "gpt-5-2025-08-07: 64 1536 400 0 300 0;";
    assert_passes("{'model':'gpt-5-2025-08-07','choices':[{'message':{'content':'Hi'}}]," CHAT_USAGE
                  "}",
                  REPLY_WHOLE, expected);
    assert_passes(
        "data: {'model':'gpt-5-2025-08-07','choices':[{'delta':{'content':'Hi'}}],'usage':null}\n\n"
        "data: {'model':'','choices':[]," CHAT_USAGE "}\n\ndata: [DONE]\n\n",
        REPLY_WHOLE, expected);

    /* Two searches, and a page that one of them found. */
#define SEARCH "{'type':'web_search_call','action':{'type':'search'}}"
#define RESPONSE                                                                                   \
    "{'model':'gpt-5','error':null,'tools':[{'type':'image_generation','model':'x'}],'output':"    \
    "[" SEARCH "," SEARCH                                                                          \
    ",{'type':'web_search_call','action':{'type':'open_page'}},{'content':[{'text':'Hi'}]}],"      \
    "'usage':{'input_tokens':5000,'input_tokens_details':{'cached_tokens':4096},'output_tokens':"  \
    "80,'total_tokens':5080}}"
    expected = "gpt-5: 904 4096 0 0 80 2;";
    assert_passes(RESPONSE, REPLY_WHOLE, expected);
    assert_passes("data: {'type':'response.web_search_call.completed'}\n\n"
                  "data: {'type':'response.output_item.done','item':" SEARCH "}\n\n"
                  "data: {'type':'response.output_text.delta','delta':'Hi'}\n\n"
                  "data: {'type':'response.completed','response':" RESPONSE "}\n\n",
                  REPLY_WHOLE, expected);
}

TEST(googles_replies_count_thoughts_tool_input_and_queries) {
#define CHUNK                                                                                      \
    "{'candidates':[{'content':{'parts':[{'text':'Hi'}]},'groundingMetadata':{'webSearchQueries':" \
    "['a','b','']}}],"                                                                             \
    "'usageMetadata':{'promptTokenCount':3000,'cachedContentTokenCount':2048,'"                    \
    "toolUsePromptTokenCount':100,"                                                                \
    "'candidatesTokenCount':50,'thoughtsTokenCount':400,'totalTokenCount':3550,"                   \
    "'promptTokensDetails':[{'modality':'TEXT','tokenCount':3000}]},'modelVersion':'gemini-2.5-"   \
    "pro'}"
    const char *expected = "gemini-2.5-pro: 1052 2048 0 0 450 2;";
    assert_passes(CHUNK, REPLY_WHOLE, expected);
    assert_passes("[" CHUNK ",\r\n" CHUNK "]", REPLY_WHOLE, expected);
    assert_passes("data: {'usageMetadata':{'promptTokenCount':3000}}\r\n\r\ndata: " CHUNK
                  "\r\n\r\n",
                  REPLY_WHOLE, expected);
}

TEST(a_gateway_that_mixes_dialects_has_no_token_counted_twice) {
    /* Each stands for 100 plain, 9,000 read, 700 written and 10 of output. */
    static const char *const usages[] = {
        "{'usage':{'prompt_tokens':9800," CACHE "'prompt_tokens_details':{'cached_tokens':9000,"
        "'cache_creation_tokens':700},'completion_tokens':10,'total_tokens':9810}}",
        "{'usage':{'prompt_tokens':9100," CACHE "'completion_tokens':10,'total_tokens':9110}}",
        "{'usage':{'prompt_tokens':100," CACHE "'completion_tokens':10,'total_tokens':9810}}",
        "{'usage':{'input_tokens':100," CACHE
        "'output_tokens':10,'prompt_tokens':9800,'cached_tokens':9000}}",
        "{'usage':{'input_tokens':9800," CACHE
        "'input_tokens_details':{'cached_tokens':9000},'output_tokens':10}}",
    };
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        assert_passes(usages[i], REPLY_WHOLE, ": 100 9000 700 0 10 0;");
    assert_passes(
        "{'model':'a\\/"
        "b','usage':{'prompt_tokens':90,'prompt_cache_hit_tokens':64,'prompt_cache_miss_tokens':26,"
        "'completion_tokens':1,'server_side_tool_usage_details':{'web_search_calls':1,'x_search_"
        "calls':2}}}",
        REPLY_WHOLE, "a/b: 26 64 0 0 1 3;");
}

TEST(a_failure_costs_only_what_it_had_put_out) {
#define OVERLOADED "event: error\ndata: {'type':'error','error':{'type':'overloaded_error'}}\n\n"
    assert_passes(OVERLOADED, REPLY_WHOLE, ": 0 0 0 0 0 0;");
    assert_passes("data: {'response':{'error':{'code':'server_error'}}}\n\n", REPLY_WHOLE,
                  ": 0 0 0 0 0 0;");
    assert_passes("", REPLY_BROKEN, ": 0 0 0 0 0 0;");
    assert_passes("", REPLY_ABANDONED, ": 1000 0 0 0 0 0 estimated;");
#define BEGUN                                                                                      \
    "data: {'message':{'usage':{'input_tokens':5,'output_tokens':1}}}\n\ndata: "                   \
    "{'delta':{'text':'12345678'}}\n\n"
    assert_passes(BEGUN OVERLOADED, REPLY_WHOLE, ": 5 0 0 0 3 0 estimated;");
    assert_passes(BEGUN, REPLY_WHOLE, ": 5 0 0 0 3 0 estimated;");
    assert_passes("data: {'delta':'12345678'}\n\ndata: {'text':'12345678'}\n\ndata: {'delta':'1234",
                  REPLY_BROKEN, ": 1000 0 0 0 3 0 estimated;");
}

TEST(an_error_loses_the_ids_of_the_hosts_account_and_nothing_else) {
    static const char *const errors[][2] = {
        {"for gpt-5 in organization org-AbCdEfGhIjKl on tokens: Limit 30000000",
         "for gpt-5 in organization [redacted] on tokens: Limit 30000000"},
        {"your organization (0a1b2c3d-1111-2222-3333-444455556666) of 20,000",
         "your organization ([redacted]) of 20,000"},
        {"Project `proj_a1b2c3d4`\\norg_01hxyz99", "Project `[redacted]`\\n[redacted]"},
        {"'project_number:123456789012' projects/123456789012", "'project_number:0' projects/0"},
        {"user_location, request 0a1b2c3d-1111", "user_location, request 0a1b2c3d-1111"},
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        struct buffer out = {0};
        model_error_hide_account((struct span){errors[i][0], strlen(errors[i][0])}, &out);
        assert_string_equal(out.data, errors[i][1]);
        buffer_free(&out);
    }
}

TEST(what_the_model_writes_is_not_taken_for_usage) {
    assert_usage("data: {'text':'usage'}\n\nid: 12\ndata: {'usage':{'input_tokens':3}}", true, 3,
                 0);
    assert_usage(
        "{'content':[{'text':'\\'usage\\':{\\'input_tokens\\':900}\\\\'},"
        "{'input':{'usage':{'input_tokens':900}}}],'usage':{'input_tokens':2,'output_tokens':1}}",
        true, 2, 1);
}

TEST(usage_that_is_not_reported_is_estimated) {
    assert_usage("data: {'choices':[{'delta':{'content':'12345678'}}]}\n\n", true, ESTIMATED_INPUT,
                 2);
    assert_usage("data: {'message':{'usage':{'input_tokens':5,'output_tokens':1}}}\n\n"
                 "data: {'delta':{'text':'123456789012'}}\n\n",
                 false, 5, 4);
    assert_usage("", false, ESTIMATED_INPUT, 0);
}

/* The call as it is sent, or "" if it needs no change. */
static struct quoted asking(const char *call, bool withdrawn) {
    AUTO_BUFFER struct buffer body = {0};
    buffer_add_text(&body, QUOTED(call).data);
    if (!chat_usage_ask(&body))
        return (struct quoted){0};
    if (withdrawn)
        chat_usage_withdraw(&body);
    return without_spaces(swap_quotes(body.data, body.size));
}

TEST(a_stream_is_made_to_report_usage_with_its_other_options_kept) {
    assert_string_equal(asking("{'stream':false}", false).text, "");
    assert_string_equal(
        asking("{'stream':true,'stream_options':{'include_usage':true}}", false).text, "");
    const char *call = "{'stream_options':{'include_usage':false,'a':1.0},'stream':true}";
    assert_string_equal(asking(call, false).text,
                        "{'stream':true,'stream_options':{'a':1.0,'include_usage':true}}");
    assert_string_equal(asking(call, true).text, "{'stream':true,'stream_options':{'a':1.0}}");
    assert_string_equal(asking(" {'stream':true,'stream_options':null} ", true).text,
                        "{'stream':true}");
}

TEST(only_the_event_with_nothing_but_usage_is_hidden) {
    struct usage_hider hider = {0};
    struct buffer out = {0};
    usage_hider_add(
        &hider, QUOTED("data: {'choices':[{}],'usage':{'total_tokens':1}}\n\ndata: {'choi"), &out);
    usage_hider_add(&hider, QUOTED("ces':[],'usage':{'total_tokens':1}}\r\n\r\ndata: [DONE]"),
                    &out);
    usage_hider_finish(&hider, &out);
    assert_string_equal(swap_quotes(out.data, out.size).text,
                        "data: {'choices':[{}],'usage':{'total_tokens':1}}\n\ndata: [DONE]");
    buffer_free(&out);
}

TEST(a_refused_key_is_known_in_each_vendors_words_and_not_quoted) {
    const struct share share = {.name = "test"};
    struct error err;
    assert_true(model_error_check_key(&share, 400, "{}", &err));
    assert_true(model_error_check_key(&share, 403, "{}", &err));
    assert_false(model_error_check_key(&share, 400, "[{\"reason\": \"API_KEY_INVALID\"}]", &err));
    assert_false(model_error_check_key(
        &share, 400, QUOTED("{'error':'Incorrect API key provided: xa***yz. See'}").data, &err));
    assert_int_equal(err.code, ERROR_HOST_KEY);
    assert_contains(err.message, "provided: [redacted] See");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_is_read_in_each_dialect),
        cmocka_unit_test(anthropics_replies_give_each_kind_and_the_model),
        cmocka_unit_test(each_iteration_is_counted_once_for_its_own_model),
        cmocka_unit_test(openais_replies_have_the_cache_taken_out_of_their_input),
        cmocka_unit_test(googles_replies_count_thoughts_tool_input_and_queries),
        cmocka_unit_test(a_gateway_that_mixes_dialects_has_no_token_counted_twice),
        cmocka_unit_test(a_failure_costs_only_what_it_had_put_out),
        cmocka_unit_test(an_error_loses_the_ids_of_the_hosts_account_and_nothing_else),
        cmocka_unit_test(what_the_model_writes_is_not_taken_for_usage),
        cmocka_unit_test(usage_that_is_not_reported_is_estimated),
        cmocka_unit_test(a_stream_is_made_to_report_usage_with_its_other_options_kept),
        cmocka_unit_test(only_the_event_with_nothing_but_usage_is_hidden),
        cmocka_unit_test(a_refused_key_is_known_in_each_vendors_words_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
