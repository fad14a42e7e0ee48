#include "tests/unit/unit.h"

#include "agents/dialects/agent_output.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/unit/quoted.h"

static const char secret[] = "sk-made-up-secret";

/* One reading of an agent's output, with its events as lines of text. */
static struct {
    struct string_list secrets;
    struct output output;
    struct buffer events;
    struct error failure;
    char *answer;
} seen;

static void note_event(void *context, const char *type, json_t *data) {
    (void)context;
    if (text_equal(type, "text"))
        buffer_add_text(&seen.events, json_get_text(data, "text"));
    else
        buffer_format(&seen.events, "<%s %s %s>\n", json_get_text(data, "state"),
                      json_get_text(data, "name"), json_get_text(data, "detail"));
}

static int forget(void **state) {
    (void)state;
    string_list_free(&seen.secrets);
    output_free(&seen.output);
    buffer_free(&seen.events);
    free(seen.answer);
    memset(&seen, 0, sizeof seen);
    return 0;
}

static void start(const struct dialect *dialect) {
    forget(NULL);
    secrets_add(&seen.secrets, secret);
    seen.output =
        output_start(dialect, transcript_start(&seen.secrets, "/project", note_event, NULL));
}

/* A byte at a time, which is the worst that a pipe can do. */
static void print(const char *text) {
    for (; *text; text++)
        output_read(&seen.output, text, 1);
}

static void finish(int exit_code) {
    seen.answer = output_finish(&seen.output, "Agent", exit_code, &seen.failure);
}

/* What the real CLI printed. */
static void replay(const struct dialect *dialect, const char *name) {
    AUTO_FREE char *path = text_format("tests/fuzz/seeds/agent_output/%s.jsonl", name);
    AUTO_BUFFER struct buffer recording = {0};
    start(dialect);
    if (file_read(path, 1 * MB, &recording, &seen.failure))
        print(recording.data);
    finish(0);
}

static const struct {
    const char *name;
    const struct dialect *dialect;
    const char *write_tool;
    const char *refusal;
} recorded[] = {
    {"claude", &dialect_claude, "Write", "401 Invalid API key"},
    {"grok", &dialect_claude, "write", "Not signed in"},
    {"cline", &dialect_cline, "editor", "Invalid API key"},
    {"codex", &dialect_codex, "file_change", "401 Unauthorized"},
    {"gemini", &dialect_gemini, "write_file", "Invalid API key"},
};

TEST(every_real_cli_gives_the_same_events_answer_and_usage) {
    for (size_t i = 0; i < sizeof recorded / sizeof *recorded; i++) {
        char text[200];
        snprintf(text, sizeof text, "%s-success", recorded[i].name);
        replay(recorded[i].dialect, text);
        assert_string_equal(seen.failure.message, "");
        assert_string_equal(seen.answer, "Added hello.txt and size.txt.");
        snprintf(text, sizeof text,
                 "I will add the file.\n<started %s hello.txt>\n<done %s hello.txt>\n<started ",
                 recorded[i].write_tool, recorded[i].write_tool);
        assert_true(text_starts_with(seen.events.data, text));
        assert_contains(seen.events.data, "wc -c hello.txt | tee size.txt");
        assert_true(text_ends_with(seen.events.data, ">\nAdded hello.txt and size.txt.\n"));
        assert_int_equal(usage_input_tokens(seen.output.transcript.usage), 300);
        assert_int_equal(usage_output_tokens(seen.output.transcript.usage), 60);
    }
}

TEST(cached_input_is_kept_apart_whether_or_not_a_cli_counts_it_as_input) {
    static const struct {
        const struct dialect *dialect;
        const char *result;
    } results[] = {
        {&dialect_claude,
         "{'type':'result','usage':{'input_tokens':10,'cache_read_input_tokens':90}}"},
        {&dialect_codex,
         "{'type':'turn.completed','usage':{'input_tokens':100,'cached_input_tokens':90}}"},
        {&dialect_gemini, "{'type':'result','stats':{'input_tokens':100,'cached':90,'input':10}}"},
        {&dialect_cline, "{'type':'run_result','usage':{'inputTokens':100,'cacheReadTokens':90}}"},
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        start(results[i].dialect);
        print(QUOTED(results[i].result).data);
        finish(0);
        assert_int_equal(seen.output.transcript.usage.count[USAGE_INPUT], 10);
        assert_int_equal(seen.output.transcript.usage.count[USAGE_CACHE_READ], 90);
    }
}

TEST(a_refused_key_is_a_failure_whatever_the_exit_code) {
    for (size_t i = 0; i < sizeof recorded / sizeof *recorded; i++) {
        char name[100];
        snprintf(name, sizeof name, "%s-auth-failure", recorded[i].name);
        replay(recorded[i].dialect, name);
        assert_int_equal(seen.failure.code, ERROR_AGENT_FAILED);
        assert_contains(seen.failure.message, recorded[i].refusal);
        assert_string_equal(seen.answer, "");
    }
}

TEST(an_abort_with_exit_code_0_is_a_failure) {
    start(&dialect_cline);
    print("{\"type\":\"run_result\",\"finishReason\":\"aborted\",\"text\":\"Hi\"}\n");
    finish(0);
    assert_string_equal(seen.failure.message, "Agent failed: aborted");
}

TEST(a_last_line_counts_without_its_line_end) {
    start(&dialect_claude);
    print("{\"type\":\"result\",\"result\":\"Hi\"}");
    finish(-1);
    assert_int_equal(seen.failure.code, ERROR_NONE);
    assert_string_equal(seen.events.data, "Hi\n");
}

TEST(what_javascript_allows_in_a_string_does_not_lose_the_result) {
    start(&dialect_claude);
    print("{\"type\":\"result\",\"result\":\"a\\ud83db\\u0000c\xff\\ud83d\\ude00\\\\u0000\","
          "\"n\":123456789012345678901234567890}\r\n");
    finish(0);
    assert_string_equal(seen.answer, "a\uFFFDb\uFFFDc\uFFFD\U0001F600\\u0000");
}

TEST(an_endless_line_is_skipped_and_the_next_is_read) {
    static char block[MB];
    memset(block, 'x', sizeof block);
    start(&dialect_claude);
    for (int i = 0; i < 20; i++)
        output_read(&seen.output, block, sizeof block);
    assert_true(seen.output.line.capacity < 16 * MB);
    print("\n{\"type\":\"result\",\"result\":\"Hi\"}\n");
    finish(0);
    assert_string_equal(seen.answer, "Hi");
}

TEST(a_huge_answer_keeps_its_start_and_its_end) {
    static char block[MB];
    memset(block, 'x', sizeof block);
    start(&dialect_text);
    print("first");
    for (int i = 0; i < 10; i++)
        output_read(&seen.output, block, sizeof block);
    print("last");
    finish(0);
    assert_true(text_starts_with(seen.answer, "firstxxx"));
    assert_contains(seen.answer, "x\n[6291465 bytes left out]\nx");
    assert_true(text_ends_with(seen.answer, "xxxlast"));
}

TEST(a_secret_is_redacted_wherever_the_stream_is_cut) {
    start(&dialect_text);
    print("sk-sk-made-up-secret, caf\u00e9, sk-made-up");
    finish(0);
    assert_string_equal(seen.answer, "sk-[redacted], caf\u00e9, sk-made-up");
    assert_string_equal(seen.events.data, seen.answer);
}

TEST(a_secret_is_redacted_across_events_in_tool_calls_and_in_errors) {
    start(&dialect_gemini);
    print("{\"type\":\"message\",\"role\":\"assistant\",\"content\":\"It is sk-made\"}\n"
          "{\"type\":\"message\",\"role\":\"assistant\",\"content\":\"-up-secr\\u0065t.\"}\n"
          "{\"type\":\"tool_use\",\"tool_name\":\"run\",\"parameters\":"
          "{\"command\":\"echo\\nsk-made-up-secret\"}}\n");
    output_read_errors(&seen.output, "bad key sk-made", 15);
    output_read_errors(&seen.output, "-up-secret\n", 11);
    finish(1);
    assert_string_equal(seen.events.data, "It is [redacted].\n<started run echo [redacted]>\n");
    assert_string_equal(seen.failure.message,
                        "Agent exited with code 1 and gave no result: bad key [redacted]");
}

TEST(a_session_id_that_could_be_a_flag_or_a_path_is_ignored) {
    start(&dialect_claude);
    print("{\"session_id\":\"--trust\"}\n{\"session_id\":\"../x\"}\n");
    assert_null(seen.output.transcript.session);
    print("{\"session_id\":\"a-1\"}\n");
    assert_string_equal(seen.output.transcript.session, "a-1");
}

#define output_test(name) cmocka_unit_test_teardown(name, forget)

TEST(a_dense_line_keeps_its_answer) {
    start(&dialect_claude);
    print("{\"type\":\"result\",\"subtype\":\"success\",\"structured_output\":[");
    for (int i = 0; i < 1000000; i++)
        output_read(&seen.output, "{},", 3);
    print("{}],\"is_error\":false,\"result\":\"Done.\"}\n");
    finish(0);
    assert_int_equal(seen.failure.code, ERROR_NONE);
    assert_non_null(strstr(seen.answer, "Done."));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        output_test(every_real_cli_gives_the_same_events_answer_and_usage),
        output_test(a_dense_line_keeps_its_answer),
        output_test(cached_input_is_kept_apart_whether_or_not_a_cli_counts_it_as_input),
        output_test(a_refused_key_is_a_failure_whatever_the_exit_code),
        output_test(an_abort_with_exit_code_0_is_a_failure),
        output_test(a_last_line_counts_without_its_line_end),
        output_test(what_javascript_allows_in_a_string_does_not_lose_the_result),
        output_test(an_endless_line_is_skipped_and_the_next_is_read),
        output_test(a_huge_answer_keeps_its_start_and_its_end),
        output_test(a_secret_is_redacted_wherever_the_stream_is_cut),
        output_test(a_secret_is_redacted_across_events_in_tool_calls_and_in_errors),
        output_test(a_session_id_that_could_be_a_flag_or_a_path_is_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
