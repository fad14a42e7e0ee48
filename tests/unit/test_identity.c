#include "tests/unit/unit.h"

#include "auth/crypto.h"
#include "auth/identity.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

struct path {
    char text[512];
};

static struct path below(void **state, const char *name) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", (const char *)*state, name);
    return path;
}

static void put(void **state, const char *name, const char *text) {
    struct error err = {0};
    assert_true(file_replace(below(state, name).text, text, strlen(text), SURVIVE_CRASH, &err));
}

static struct identity own(const char *folder) {
    struct identity identity = {0};
    struct error err = {0};
    if (!identity_own(folder, &identity, &err))
        fail_msg("%s", err.message);
    return identity;
}

static void a_host_keeps_its_key_and_keeps_it_private(void **state) {
    struct identity first = own(below(state, "a").text);
    struct identity again = own(below(state, "a").text);
    struct identity other = own(below(state, "b").text);
    assert_string_equal(first.certificate, again.certificate);
    assert_string_equal(first.pin, again.pin);
    assert_string_not_equal(first.pin, other.pin);

    struct file_stamp stamp;
    assert_true(os_stat(below(state, "a/host.key").text, &stamp));
    if (!text_equal(os_name(), "windows"))
        assert_int_equal(stamp.mode, 0600);
    identity_free(&first);
    identity_free(&again);
    identity_free(&other);
}

static void an_expired_or_damaged_certificate_is_renewed_under_the_same_pin(void **state) {
    struct identity first = own(*state);
    struct error err = {0};
    char *expired = NULL;
    struct certificate_facts facts;
    assert_true(crypto_new_certificate(first.key, 2019, 2020, &expired, &err));
    assert_int_equal(crypto_check_pair(expired, first.key, &facts), PAIR_GOOD);
    assert_true(facts.expires_ms == INT64_C(1609459199000));

    const char *const unusable[] = {expired, "", "garbage"};
    for (size_t i = 0; i < COUNT_OF(unusable); i++) {
        put(state, "host.crt", unusable[i]);
        struct identity renewed = own(*state);
        assert_string_equal(renewed.pin, first.pin);
        assert_true(renewed.expires_ms > os_now_ms());
        identity_free(&renewed);
    }
    free(expired);
    identity_free(&first);
}

static void a_damaged_key_is_named_and_never_replaced(void **state) {
    struct identity identity = {0};
    struct error err = {0};
    struct file_stamp stamp;
    put(state, "host.key", "garbage");
    assert_false(identity_own(*state, &identity, &err));
    assert_contains(err.message, "host.key");
    assert_true(os_stat(below(state, "host.key").text, &stamp));
    assert_int_equal(stamp.size, strlen("garbage"));
}

static void *ask_for_pin(void *folder) {
    AUTO_IDENTITY struct identity identity = {0};
    struct error err;
    return identity_own(folder, &identity, &err) ? STEAL(identity.pin) : NULL;
}

static void those_who_ask_at_once_get_one_identity(void **state) {
    pthread_t threads[4];
    void *pins[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_for_pin, *state), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &pins[i]);
    struct identity kept = own(*state);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_true(text_equal(pins[i], kept.pin));
        free(pins[i]);
    }
    identity_free(&kept);
}

static void the_wrong_one_of_an_operators_files_is_named(void **state) {
    struct identity a = own(below(state, "a").text);
    struct identity b = own(below(state, "b").text);
    char *chain = text_format("\xEF\xBB\xBF%s%s", a.certificate, b.certificate);
    put(state, "chain", chain);
    static const char *const cases[][3] = {
        {"chain", "a/host.key", NULL},
        {"chain", "b/host.key", "does not belong"},
        {"a/host.key", "a/host.key", "check --cert"},
        {"a/host.crt", "a/host.crt", "check --key"},
        {"missing", "a/host.key", "missing does not exist"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct identity loaded = {0};
        struct error err = {0};
        bool good = identity_load(below(state, cases[i][0]).text, below(state, cases[i][1]).text,
                                  &loaded, &err);
        assert_int_equal(good, cases[i][2] == NULL);
        assert_contains(good ? loaded.pin : err.message, cases[i][2] ? cases[i][2] : a.pin);
        identity_free(&loaded);
    }
    free(chain);
    identity_free(&a);
    identity_free(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_host_keeps_its_key_and_keeps_it_private),
        scratch_test(an_expired_or_damaged_certificate_is_renewed_under_the_same_pin),
        scratch_test(a_damaged_key_is_named_and_never_replaced),
        scratch_test(those_who_ask_at_once_get_one_identity),
        scratch_test(the_wrong_one_of_an_operators_files_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
