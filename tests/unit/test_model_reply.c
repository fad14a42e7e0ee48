#include "tests/unit/unit.h"

#include "base/memory.h"
#include "gateway/model/chat_usage.h"
#include "gateway/model/model_error.h"
#include "gateway/model/usage_meter.h"
#include "tests/unit/quoted.h"

enum { REQUEST_BYTES = 4000, ESTIMATED_INPUT = 1000 };

static void assert_usage(const char *reply, bool whole, int64_t input, int64_t output) {
    const struct quoted bytes = swap_quotes(reply, strlen(reply));
    struct usage_meter meter = {0};
    for (const char *next = bytes.text; *next; next++)
        usage_meter_add(&meter, (struct span){next, 1});
    struct usage usage = usage_meter_total(&meter, REQUEST_BYTES, whole);
    assert_int_equal(usage_input_tokens(usage), input);
    assert_int_equal(usage_output_tokens(usage), output);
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

TEST(a_stream_is_made_to_report_usage_with_its_other_options_kept) {
    struct buffer out = {0};
    assert_false(chat_usage_ask(QUOTED("{'stream':false}"), &out));
    assert_false(
        chat_usage_ask(QUOTED("{'stream':true,'stream_options':{'include_usage':true}}"), &out));
    assert_true(chat_usage_ask(
        QUOTED("{'stream_options':{'include_usage':false,'a':1.0},'stream':true}"), &out));
    assert_string_equal(swap_quotes(out.data, out.size).text,
                        "{'stream':true,'stream_options':{'a':1.0,'include_usage':true}}");
    buffer_free(&out);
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
        cmocka_unit_test(what_the_model_writes_is_not_taken_for_usage),
        cmocka_unit_test(usage_that_is_not_reported_is_estimated),
        cmocka_unit_test(a_stream_is_made_to_report_usage_with_its_other_options_kept),
        cmocka_unit_test(only_the_event_with_nothing_but_usage_is_hidden),
        cmocka_unit_test(a_refused_key_is_known_in_each_vendors_words_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
