/* project.json: what each format held is still there after a save. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "client/history_file.h"

static struct history load_after_saving(const char *scratch, const char *path) {
    AUTO_FREE char *copy = path_join(scratch, "copy.json");
    AUTO(history_free) struct history history = {0};
    struct history again = {0};
    struct error err;
    assert_true(history_file_load(path, &history, &err));
    assert_true(history_file_save(copy, "/project", &history, &err));
    assert_true(history_file_load(copy, &again, &err));
    return again;
}

static char *write_file(const char *scratch, const char *text) {
    char *path = path_join(scratch, "project.json");
    struct error err;
    assert_true(file_replace(path, text, strlen(text), SURVIVE_CRASH, &err));
    return path;
}

static void work_that_the_first_format_left_half_done_is_whole(void **state) {
    char *path = write_file(
        *state, "{\"format\":1,\"path\":\"/project\",\"runs\":["
                "{\"host\":\"https://h\",\"id\":\"0\",\"state\":\"unapplied\",\"edits\":\"e0\"},"
                "{\"host\":\"https://h\",\"id\":\"1\",\"state\":\"unapplied\",\"edits\":\"e1\"},"
                "{\"host\":\"https://h\",\"agent\":\"a\",\"includes\":[\".env\"],"
                "\"workspace\":\"w\",\"from_version\":3,\"id\":\"2\",\"state\":\"running\","
                "\"carries\":\"1\"}],"
                "\"applying\":{\"edits\":\"edits-1\",\"found\":[420,2,420,2,0,1]},"
                "\"applied\":{\"edits\":\"edits-2\",\"found\":[384,0],\"run\":\"9\"}}");
    struct history history = load_after_saving(*state, path);
    const struct run_record *run = history.latest;
    assert_true(run->state == RUN_RUNNING && run->holds_slot && run->has_context);
    assert_int_equal(run->from_version, 3);
    assert_string_equal(run->includes.items[0], ".env");
    assert_string_equal(run->builds_on, "1");
    assert_ptr_equal(run->conversation, run->earlier->conversation);
    assert_ptr_not_equal(run->conversation, run->earlier->earlier->conversation);
    assert_false(run->earlier->holds_slot);
    assert_int_equal(history.applying.found_count, 3);
    assert_int_equal(history.applying.found[1].mode, 420);
    assert_int_equal(history.applying.found[2].depth, 1);
    assert_string_equal(history.applied->run_id, "9");
    assert_int_equal(history.applied->found[0].mode, 384);
    assert_null(history.applied->earlier);
    history_free(&history);
    free(path);
}

static struct run_record *add_run(struct history *history, const char *agent, int number,
                                  enum run_state state) {
    struct run_record *run = history_new_run(history);
    run->conversation = history_new_conversation(history, NULL);
    run->id = text_format("%s%d", agent, number);
    run->agent = text_copy(agent);
    run->host_url = text_copy("https://h");
    run->slot = text_copy("slot");
    run->state = state;
    history_add(history, run);
    return run;
}

static void a_run_keeps_its_address_when_another_command_has_written(void **state) {
    char *path = path_join(*state, "project.json");
    struct history ours = {0};
    struct history theirs = {0};
    struct error err;
    struct run_record *run = add_run(&ours, "a", 1, RUN_RUNNING);
    assert_true(history_file_save(path, "/", &ours, &err));
    assert_true(history_file_load(path, &theirs, &err));
    theirs.latest->state = RUN_UNAPPLIED;
    add_run(&theirs, "a", 2, RUN_RUNNING);
    assert_true(history_file_save(path, "/", &theirs, &err));

    assert_true(history_file_load(path, &ours, &err));
    assert_ptr_equal(ours.latest->earlier, run);
    assert_true(run->state == RUN_UNAPPLIED && !run->holds_slot);
    history_free(&ours);
    history_free(&theirs);
    free(path);
}

static void many_scripts_push_out_neither_a_conversation_nor_unapplied_edits(void **state) {
    (void)state;
    struct history history = {0};
    add_run(&history, "claude", 0, RUN_APPLIED);
    add_run(&history, "shell", 0, RUN_UNAPPLIED);
    for (int i = 1; i <= 1000; i++)
        add_run(&history, "shell", i, RUN_APPLIED);
    size_t count = 0;
    for (const struct run_record *run = history.latest; run; run = run->earlier)
        count++;
    assert_int_equal(count, 102);
    assert_true(history_with_id(&history, "claude0") && history_with_id(&history, "shell0"));
    history_free(&history);
}

static void a_run_without_a_host_is_damage(void **state) {
    char *path = write_file(*state, "{\"format\":1,\"runs\":[{\"id\":\"1\"}]}");
    struct history history = {0};
    struct error err;
    assert_false(history_file_load(path, &history, &err));
    assert_int_equal(err.code, ERROR_CORRUPT_STATE);
    assert_contains(err.message, path);
    history_free(&history);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(work_that_the_first_format_left_half_done_is_whole),
        scratch_test(a_run_keeps_its_address_when_another_command_has_written),
        cmocka_unit_test(many_scripts_push_out_neither_a_conversation_nor_unapplied_edits),
        scratch_test(a_run_without_a_host_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
