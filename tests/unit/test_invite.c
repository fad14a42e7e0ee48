#include "tests/unit/unit.h"

#include "auth/invite.h"
#include "auth/token.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

static const struct invite sample = {
    .url = "https://[2001:db8::1]:7443",
    .pin = "sha256//47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=",
    .token = "grt_not-a-real_token0123456789",
};

/* Invites in people's inboxes must stay readable, so this text never changes. */
static const char encoded[] =
    "guestroom1-abl6hmgeikmpyhautl57jsezn64sij5oihsgjg4tjssjlgi3pbjlqvk3giydamj2m"
    "rrdqor2gfotunzugqzsaz3sorpw433ufvqs24tfmfwf65dpnnsw4mbrgiztinjwg44dspjbdu5a";

static void assert_reads_as_sample(const char *text) {
    struct invite read = {0};
    struct error err = {0};
    if (!invite_decode(text, &read, &err))
        fail_msg("%s: %s", text, err.message);
    assert_string_equal(read.url, sample.url);
    assert_string_equal(read.pin, sample.pin);
    assert_string_equal(read.token, sample.token);
    invite_free(&read);
}

static void assert_refused(const char *text, const char *cause) {
    struct invite read = {0};
    struct error err = {0};
    assert_false(invite_decode(text, &read, &err));
    assert_contains(err.message, cause);
}

TEST(an_invite_has_the_form_of_version_1) {
    char *text = invite_encode(&sample);
    assert_string_equal(text, encoded);
    assert_reads_as_sample(text);
    free(text);
}

TEST(words_and_marks_around_an_invite_do_no_harm) {
    static const char *const around[][2] = {
        {"  \n", "\r\n"},
        {"\"", "\""},
        {"`", "`"},
        {"<", ">."},
        {"guestroom join ", ""},
        {"Here is guestroom 1.0: ", " and have fun"},
        {"\xEF\xBB\xBF", ""},
        {"\xE2\x80\x9C", "\xE2\x80\x9D"},
    };
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        char *text = text_format("%s%s%s", around[i][0], encoded, around[i][1]);
        assert_reads_as_sample(text);
        free(text);
    }
}

TEST(an_invite_may_be_wrapped_at_any_width) {
    static const char *const breaks[] = {"\n",    "\r\n> ",       "=\n",
                                         "-\n  ", "\xE2\x80\x8B", "\xC2\xAD"};
    for (size_t i = 0; i < COUNT_OF(breaks); i++)
        for (size_t width = 1; width < 100; width++) {
            struct buffer text = {0};
            for (size_t at = 0; encoded[at]; at++)
                buffer_format(&text, "%s%c", at % width == 0 ? breaks[i] : "", encoded[at]);
            assert_reads_as_sample(text.data);
            buffer_free(&text);
        }
}

TEST(an_invite_that_is_cut_anywhere_says_so) {
    for (size_t length = strlen("guestroom1"); length < strlen(encoded); length++) {
        char *text = text_copy_part(encoded, length);
        assert_refused(text, "cut short");
        free(text);
    }
}

TEST(one_wrong_letter_is_noticed) {
    /* The last letter holds spare bits. */
    for (size_t at = strlen("guestroom1-"); encoded[at + 1]; at++) {
        char *text = text_copy(encoded);
        text[at] = text[at] == 'x' ? 'y' : 'x';
        assert_refused(text, "copy all of it");
        free(text);
    }
}

TEST(other_text_and_newer_invites_are_named) {
    assert_refused("", "not an invite");
    assert_refused("https://example.com:7443", "not an invite");
    assert_refused("guestroom2-abcdefgh", "newer guestroom");
}

TEST(an_invite_can_not_carry_a_header_or_a_path) {
    struct invite forged[] = {sample, sample};
    forged[0].token = "x\r\nHost: other";
    forged[1].url = "https://user@example.com/path";
    for (size_t i = 0; i < COUNT_OF(forged); i++) {
        char *text = invite_encode(&forged[i]);
        assert_refused(text, "damaged");
        free(text);
    }
}

TEST(more_addresses_follow_the_form_of_version_1) {
    struct invite several = sample;
    string_list_add(&several.other_urls, "https://192.168.1.20:7443");
    string_list_add(&several.other_urls, "https://host.test");
    char *text = invite_encode(&several);
    assert_true(text_starts_with(text, encoded));

    struct invite read = {0};
    char *wrapped = text_format("`%s`, and have fun", text);
    assert_true(invite_decode(wrapped, &read, &(struct error){0}));
    assert_int_equal(read.other_urls.count, 2);
    assert_string_equal(read.other_urls.items[1], "https://host.test");
    while (strlen(text) > strlen(encoded) + strlen("-also1-")) {
        text[strlen(text) - 1] = '\0';
        assert_refused(text, "cut short");
    }

    string_list_add(&several.other_urls, "https://user@example.com/path");
    char *forged = invite_encode(&several);
    assert_refused(forged, "damaged");
    string_list_free(&several.other_urls);
    invite_free(&read);
    free(forged);
    free(wrapped);
    free(text);
}

TEST(tokens_are_long_and_differ_and_are_stored_as_sha256) {
    char *first = token_new();
    char *second = token_new();
    char *hash = token_hash("abc");
    assert_true(text_starts_with(first, "grt_"));
    assert_int_equal(strlen(first), 4 + 43);
    assert_string_not_equal(first, second);
    assert_string_equal(hash, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    free(first);
    free(second);
    free(hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invite_has_the_form_of_version_1),
        cmocka_unit_test(words_and_marks_around_an_invite_do_no_harm),
        cmocka_unit_test(an_invite_may_be_wrapped_at_any_width),
        cmocka_unit_test(an_invite_that_is_cut_anywhere_says_so),
        cmocka_unit_test(one_wrong_letter_is_noticed),
        cmocka_unit_test(other_text_and_newer_invites_are_named),
        cmocka_unit_test(an_invite_can_not_carry_a_header_or_a_path),
        cmocka_unit_test(more_addresses_follow_the_form_of_version_1),
        cmocka_unit_test(tokens_are_long_and_differ_and_are_stored_as_sha256),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
