#include "tests/unit/unit.h"

#include "server/store/run_summary.h"

static struct error err;

/* Compared as text, so that the order of the fields counts too. */
static void assert_reads_back(const json_t *object) {
    struct run_summary summary = run_summary_from_json(object);
    json_t *written = run_summary_to_json(&summary, FOR_PEER);
    char *before = json_to_text(object);
    char *after = json_to_text(written);
    assert_string_equal(after, before);
    free(before);
    free(after);
    json_decref(written);
    run_summary_free(&summary);
}

TEST(a_released_result_reads_back_as_its_summary) {
    json_t *result =
        json_load_file("tests/fixtures/host-1/results/dc644a61a959838a0c7e/result.json", 0, NULL);
    assert_non_null(result);
    static const char *const beyond[] = {"answer", "denied", "changes", "omitted", "patch", NULL};
    for (const char *const *field = beyond; *field; field++)
        assert_int_equal(json_object_del(result, *field), 0);
    /* The fields that are newer than the fixture, whose run used no model. */
    json_object_update_new(result, json_pack("{s[] s{si si si si si si} sb si}", "notices",
                                             "usage_by_kind", "input", 0, "cache_read", 0,
                                             "cache_write", 0, "cache_write_1h", 0, "output", 0,
                                             "searches", 0, "estimated", false, "dollars", 0));
    assert_reads_back(result);
    json_decref(result);
}

TEST(a_run_that_never_started_keeps_its_nulls) {
    struct run_summary summary = run_summary_new("id", "ann", "shell", "workspace");
    assert_true(run_summary_add_blocked(&summary, "example.org:443", "off"));
    assert_false(run_summary_add_blocked(&summary, "example.org:443", "off"));
    string_list_add(&summary.notices, "Something was left out.");
    error_format(&err, ERROR_SHARING_OFF, "off");
    run_summary_end(&summary, &err);
    json_t *object = run_summary_to_json(&summary, FOR_PEER);
    assert_string_equal(json_get_text(object, "status"), "cancelled");
    assert_true(json_is_null(json_object_get(object, "isolation")));
    assert_true(json_is_null(json_object_get(object, "workspace_version")));
    assert_int_equal(json_object_size(json_object_get(object, "timing_ms")), 0);
    assert_null(json_object_get(object, "peer"));
    assert_reads_back(object);
    json_decref(object);
    run_summary_free(&summary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_released_result_reads_back_as_its_summary),
        cmocka_unit_test(a_run_that_never_started_keeps_its_nulls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
