/* project.json keeps its first format: what is read is written back with the same fields. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "client/history_file.h"
#include "client/state_file.h"

static void assert_survives_saving(const char *scratch, const char *path) {
    AUTO_FREE char *copy = path_join(scratch, "copy.json");
    AUTO(history_free) struct history history = {0};
    AUTO_JSON json_t *before = NULL;
    AUTO_JSON json_t *after = NULL;
    struct error err;
    assert_true(history_file_load(path, &history, &err));
    assert_true(history_file_save(copy, "/project", &history, &err));
    assert_true(state_file_load(path, &before, &err) && state_file_load(copy, &after, &err));
    assert_true(json_equal(before, after));
}

static char *write_file(const char *scratch, const char *text) {
    char *path = path_join(scratch, "project.json");
    struct error err;
    assert_true(file_replace(path, text, strlen(text), SURVIVE_CRASH, &err));
    return path;
}

static void the_first_format_is_written_back_whole(void **state) {
    assert_survives_saving(*state, "tests/fixtures/client-1/project/project.json");
}

static void so_are_the_fields_of_work_that_was_cut_short(void **state) {
    char *path = write_file(
        *state, "{\"format\":1,\"path\":\"/project\",\"runs\":[{\"host\":\"https://h\","
                "\"agent\":\"a\",\"includes\":[\".env\"],\"workspace\":\"w\",\"from_version\":3,"
                "\"id\":\"2\",\"state\":\"running\",\"carries\":\"1\"}],"
                "\"applying\":{\"edits\":\"edits-1\",\"found\":[420,2,0,1]}}");
    assert_survives_saving(*state, path);
    free(path);
}

static void a_run_without_a_host_is_damage(void **state) {
    char *path = write_file(*state, "{\"format\":1,\"runs\":[{\"id\":\"1\"}]}");
    struct history history = {0};
    struct error err;
    assert_false(history_file_load(path, &history, &err));
    assert_int_equal(err.code, ERROR_CORRUPT_STATE);
    assert_contains(err.message, path);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_first_format_is_written_back_whole),
        scratch_test(so_are_the_fields_of_work_that_was_cut_short),
        scratch_test(a_run_without_a_host_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
