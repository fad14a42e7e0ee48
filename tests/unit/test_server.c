#include "tests/unit/unit.h"

#include "base/memory.h"
#include "server/http/form.h"
#include "server/http/throttle.h"
#include "server/store/log.h"

static struct error err;

static bool note_name(void *notes, const char *name, struct writer *out, struct error *unused) {
    (void)unused;
    buffer_format(notes, "<%s>", name);
    *out = writer_to_buffer(notes);
    return true;
}

static bool note_end(void *notes, struct error *unused) {
    (void)unused;
    buffer_add_text(notes, "</>");
    return true;
}

TEST(a_form_reads_the_same_wherever_it_is_cut) {
    static const char body[] =
        "--XY\r\nContent-Disposition: form-data; name=a\r\n\r\n\r\n"
        "--XY \r\ncontent-disposition: form-data; name=\"b\"\r\n"
        "Content-Type: text/plain\r\n\r\n\r\n--X\r\n-\r--XY\r\r\n--XY--\r\n\r\n";
    for (size_t step = 1; step < sizeof body; step++) {
        struct buffer notes = {0};
        struct form *form = NULL;
        assert_true(form_open("multipart/form-data; boundary=XY; charset=utf-8",
                              (struct form_listener){note_name, note_end, &notes}, &form, &err));
        struct writer input = form_writer(form);
        assert_false(form_finish(form, &err));
        for (size_t at = 0; at < strlen(body); at += step)
            assert_true(writer_write(&input, body + at, SMALLER(step, strlen(body) - at), &err));
        assert_true(form_finish(form, &err));
        assert_string_equal(notes.data, "<a></><b>\r\n--X\r\n-\r--XY\r</>");
        form_free(form);
        buffer_free(&notes);
    }
}

TEST(repeated_wrong_tokens_are_slowed_and_then_forgiven) {
    struct ip_address guesser = {{1}};
    struct ip_address other = {{2}};
    int64_t now = 1000000;
    for (int i = 0; i < 10; i++)
        assert_int_equal(throttle_delay_ms(&guesser, now), 0);
    assert_int_equal(throttle_delay_ms(&guesser, now), 100);
    for (int i = 0; i < 100; i++)
        throttle_delay_ms(&guesser, now);
    assert_int_equal(throttle_delay_ms(&guesser, now), 2000);
    assert_int_equal(throttle_delay_ms(&other, now), 0);
    assert_int_equal(throttle_delay_ms(&guesser, now + 61000), 0);
}

static void the_log_keeps_only_its_newest_entries(void **state) {
    struct store *store = NULL;
    assert_true(store_open(*state, NULL, &store, &err));
    for (int i = 0; i < LOG_MOST_ENTRIES + 5; i++)
        log_add(store, "server", NULL, NULL, "%d", i);
    json_t *entries = NULL;
    assert_true(log_list(store, 0, 2 * LOG_MOST_ENTRIES, &entries, &err));
    assert_int_equal(json_array_size(entries), LOG_MOST_ENTRIES);
    assert_string_equal(json_get_text(json_array_get(entries, 0), "message"), "5");
    json_decref(entries);
    store_release(&store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_form_reads_the_same_wherever_it_is_cut),
        cmocka_unit_test(repeated_wrong_tokens_are_slowed_and_then_forgiven),
        scratch_test(the_log_keeps_only_its_newest_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
