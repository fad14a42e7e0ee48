#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/model_route.h"

struct url_text {
    char text[256];
};

static struct url_text url_for(enum model_api api, const char *base_url, const char *method,
                               const char *target) {
    const struct share share = {.name = "test", .api = api, .base_url = (char *)base_url};
    AUTO_ROUTE struct model_route route = {0};
    struct error err;
    struct url_text url;
    bool found = model_route_find(&share, method, target, &route, &err);
    text_store(url.text, sizeof url.text, found ? route.url : error_code_name(err.code));
    return url;
}

TEST(the_version_appears_once_however_base_and_path_are_given) {
    static const struct {
        enum model_api api;
        const char *base_url, *target, *url;
    } cases[] = {
        {API_OPENAI, "http://h/v1", "/responses", "http://h/v1/responses"},
        {API_OPENAI, "http://h/v1/", "/v1/responses", "http://h/v1/responses"},
        {API_OPENAI, "http://h/api/v4", "/v1/responses", "http://h/api/v4/responses"},
        {API_OPENAI, "http://h", "/v1/responses", "http://h/v1/responses"},
        {API_ANTHROPIC, "http://h", "/v1/messages?beta=true", "http://h/v1/messages?beta=true"},
        {API_ANTHROPIC, "http://h/anthropic", "/messages", "http://h/anthropic/v1/messages"},
        {API_ANTHROPIC, "http://h/v1", "/v1/messages", "http://h/v1/messages"},
        {API_GOOGLE, "http://h", "/v1/models/g-1.5:countTokens",
         "http://h/v1/models/g-1.5:countTokens"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_for(cases[i].api, cases[i].base_url, "POST", cases[i].target).text,
                            cases[i].url);
}

TEST(only_harmless_query_fields_pass) {
    const char *target = "/v1beta/models/g:streamGenerateContent"
                         "?key=token&alt=sse&$httpMethod=DELETE&model=other&limit=1;key=x";
    assert_string_equal(url_for(API_GOOGLE, "http://h", "POST", target).text,
                        "http://h/v1beta/models/g:streamGenerateContent?alt=sse");
}

TEST(other_routes_and_path_tricks_are_blocked) {
    static const char *const targets[] = {
        "/v1/files",
        "/v1/batches",
        "/v1/messages/batches",
        "/v1/organization/users",
        "/v1/responses/resp_1",
        "/v1/messages/../files",
        "/v1/models/..",
        "/v1/models/%2e%2e",
        "/v1/models/a%2fb",
        "/v1/models/a/permissions",
        "/v1/models/a\\b",
        "/v1/models/a#",
        "/v1/models/",
        "//v1/messages",
        "/v1/messages;x",
        "/V1/Messages",
        "/v1/v1/messages",
        "@other/v1/messages",
        "/v1beta/models/g:batchGenerateContent",
        "/v1beta/cachedContents",
        "/v1beta/models/../files/x:generateContent",
        "",
    };
    for (enum model_api api = API_NONE; api <= API_GOOGLE; api++)
        for (size_t i = 0; i < COUNT_OF(targets); i++) {
            assert_string_equal(url_for(api, "http://h", "GET", targets[i]).text, "blocked");
            assert_string_equal(url_for(api, "http://h", "POST", targets[i]).text, "blocked");
        }
}

TEST(a_route_takes_only_its_own_method) {
    const char *base = "http://h/v1";
    assert_string_equal(url_for(API_OPENAI, base, "GET", "/models/a:8b").text,
                        "http://h/v1/models/a:8b");
    assert_string_equal(url_for(API_OPENAI, base, "DELETE", "/models/a:8b").text, "blocked");
    /* This one lists the host's stored conversations. */
    assert_string_equal(url_for(API_OPENAI, base, "GET", "/chat/completions").text, "blocked");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_appears_once_however_base_and_path_are_given),
        cmocka_unit_test(only_harmless_query_fields_pass),
        cmocka_unit_test(other_routes_and_path_tricks_are_blocked),
        cmocka_unit_test(a_route_takes_only_its_own_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
