#include "base/json.h"
#include "tests/unit/unit.h"

static struct buffer repeated(const char *start, const char *item, size_t count, const char *end) {
    struct buffer text = {0};
    buffer_add_text(&text, start);
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s%s", i > 0 ? "," : "", item);
    buffer_add_text(&text, end);
    return text;
}

/* Asserts that both parsers agree. */
static bool list_is_read(const char *item, size_t count) {
    struct buffer text = repeated("{\"list\":[", item, count, "]}");
    struct error err = {0};
    json_t *plain = json_parse(text.data, text.size);
    json_t *object = NULL;
    bool read = json_parse_object(text.data, text.size, "it", &object, &err);
    assert_int_equal(json_array_size(json_object_get(plain, "list")), read ? count : 0);
    assert_int_equal(err.code, read ? ERROR_NONE : ERROR_TOO_LARGE);
    json_decref(plain);
    json_decref(object);
    buffer_free(&text);
    return read;
}

static void dense_text_is_refused_once_it_is_long(void **state) {
    (void)state;
    const char *items[] = {"{}", "[]", "0", "\"\"", "[[[0]]]", "{\"\":0}", "[\"\\\\\",{}]"};
    for (size_t i = 0; i < sizeof items / sizeof *items; i++) {
        assert_true(list_is_read(items[i], 1000));
        assert_false(list_is_read(items[i], 1000000));
    }
}

static void the_lists_of_a_large_result_are_read(void **state) {
    (void)state;
    assert_true(list_is_read("{\"path\":\"a/1\",\"change\":\"added\",\"before\":null,\"after\":\""
                             "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\"}",
                             100000));
    assert_true(list_is_read("{\"path\":\"a/12345\",\"reason\":\"ignored\"}", 250000));
}

static void pruning_empties_only_the_dense_container(void **state) {
    (void)state;
    struct buffer text =
        repeated("{\"a\":{\"few\":[1],\"many\":[", "{}", 2000000, "]},\"result\":\"]\\\"[\"}");
    json_t *value = json_parse_pruned(&text);
    char *left = json_to_text(value);
    assert_string_equal(left, "{\"a\":{\"few\":[1.0],\"many\":[]},\"result\":\"]\\\"[\"}");
    free(left);
    json_decref(value);
    buffer_free(&text);
}

static void what_pruning_cannot_shrink_is_refused(void **state) {
    (void)state;
    struct buffer text = repeated("[", "{}", 1000000, "]");
    assert_null(json_parse_pruned(&text));
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_text_is_refused_once_it_is_long),
        cmocka_unit_test(the_lists_of_a_large_result_are_read),
        cmocka_unit_test(pruning_empties_only_the_dense_container),
        cmocka_unit_test(what_pruning_cannot_shrink_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
