#include "tests/unit/unit.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/proxy/proxy_request.h"

struct forwarded {
    char text[512];
};

/* What a server would get, body included, or the code of the refusal. */
static struct forwarded forward(const char *sent) {
    struct span bytes = {sent, strlen(sent)};
    struct http_input input = {.from = reader_from_span(&bytes)};
    AUTO_HTTP_REQUEST struct http_request request = {0};
    AUTO_STRINGS struct string_list headers = {0};
    AUTO_BUFFER struct buffer out = {0};
    struct writer to_out = writer_to_buffer(&out);
    struct proxy_target target;
    struct error err;
    bool read =
        http_read_request(&input, &request, &err) && proxy_target_parse(&request, &target, &err);
    if (read) {
        proxy_forward_head(&request, &target, false, &out, &headers);
        http_add_headers(&out, &headers);
        read = http_copy_body(&input, &request, &to_out, &err);
    }
    struct forwarded result;
    text_store(result.text, sizeof result.text, read ? out.data : error_code_name(err.code));
    return result;
}

TEST(a_server_gets_one_request_for_itself_without_the_runs_key) {
    assert_string_equal(forward("POST http://listed@A.test:80?q HTTP/1.1\r\nHost: other.test\r\n"
                                "Proxy-Authorization: Basic eDprZXk=\r\nContent-Length: 2\r\n\r\n"
                                "hiGET http://other.test/ HTTP/1.1\r\n\r\n")
                            .text,
                        "POST /?q HTTP/1.1\r\nHost: a.test\r\nContent-Length: 2\r\n"
                        "Connection: close\r\n\r\nhi");
}

TEST(chunks_are_joined) {
    assert_contains(forward("PUT http://a.test/ HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n"
                            "1;x=y\r\na\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n")
                        .text,
                    "\r\n\r\na0123456789");
}

TEST(a_request_that_two_servers_could_read_differently_is_refused) {
    static const char *const endings[] = {
        "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "Content-Length: +1\r\n\r\na",
        "Content-Length: 18446744073709551617\r\n\r\na",
        "Content-Length : 1\r\n\r\na",
        "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        "A: b\r\n Content-Length: 1\r\n\r\na",
        "A: b\rContent-Length: 1\r\n\r\na",
        "Transfer-Encoding: chunked\r\n\r\n0x1\r\na\r\n0\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *sent = text_format("POST http://a.test/ HTTP/1.1\r\n%s", endings[i]);
        assert_string_equal(forward(sent).text, "bad_request");
        free(sent);
    }
}

TEST(a_target_that_is_no_plain_host_is_refused) {
    static const char *const requests[] = {
        "CONNECT a.test HTTP/1.1\r\n\r\n",
        "CONNECT a.test:70000 HTTP/1.1\r\n\r\n",
        "CONNECT [fe80::1%eth0]:80 HTTP/1.1\r\n\r\n",
        "GET http://%31%32%37.0.0.1/ HTTP/1.1\r\n\r\n",
        "GET https://a.test/ HTTP/1.1\r\n\r\n",
        "GET file:///etc/passwd HTTP/1.1\r\n\r\n",
        "\x16\x03\x01",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_string_equal(forward(requests[i]).text, "bad_request");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_gets_one_request_for_itself_without_the_runs_key),
        cmocka_unit_test(chunks_are_joined),
        cmocka_unit_test(a_request_that_two_servers_could_read_differently_is_refused),
        cmocka_unit_test(a_target_that_is_no_plain_host_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
