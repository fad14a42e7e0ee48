#include "tests/unit/unit.h"

#include "base/memory.h"
#include "gateway/http/parent_proxy.h"
#include "gateway/proxy/address_guard.h"

static const char *verdict(const char *text, const struct ip_range *local, size_t local_count) {
    struct ip_address address;
    assert_true(ip_parse(text, &address));
    const char *kind = address_guard(&address, local, local_count);
    return kind ? kind : "public";
}

TEST(closed_addresses_are_named_in_every_spelling) {
    static const char *const cases[][2] = {
        {"127.0.0.1", "loopback"},
        {"127.255.255.254", "loopback"},
        {"::1", "loopback"},
        {"::ffff:127.0.0.1", "loopback"},
        {"::ffff:7f00:1", "loopback"},
        {"64:ff9b::127.0.0.1", "loopback"},
        {"2002:7f00:1::", "loopback"},
        {"10.255.255.255", "private"},
        {"172.16.0.0", "private"},
        {"172.31.255.255", "private"},
        {"192.168.1.1", "private"},
        {"100.64.0.1", "private"},
        {"fd12::1", "private"},
        {"2002:c0a8:101::1", "private"},
        {"169.254.0.1", "link-local"},
        {"fe80::1", "link-local"},
        {"169.254.169.254", "metadata"},
        {"64:ff9b::a9fe:a9fe", "metadata"},
        {"168.63.129.16", "metadata"},
        {"100.100.100.200", "metadata"},
        {"fd00:ec2::254", "metadata"},
        {"0.0.0.0", "reserved"},
        {"::", "reserved"},
        {"::127.0.0.1", "reserved"},
        {"::ffff:0:7f00:1", "reserved"},
        {"64:ff9b:1::1", "reserved"},
        {"192.0.0.192", "reserved"},
        {"198.19.0.1", "reserved"},
        {"224.0.0.1", "reserved"},
        {"255.255.255.255", "reserved"},
        {"ff02::1", "reserved"},
        {"fec0::1", "reserved"},
        {"2001::1", "reserved"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(verdict(cases[i][0], NULL, 0), cases[i][1]);
}

TEST(the_neighbours_of_closed_ranges_are_public) {
    static const char *const addresses[] = {
        "1.0.0.0",         "9.255.255.255", "11.0.0.0",        "100.63.255.255",    "100.128.0.0",
        "128.0.0.0",       "169.255.0.0",   "172.15.255.255",  "172.32.0.0",        "192.169.0.0",
        "223.255.255.255", "2606:4700::1",  "::ffff:11.0.0.1", "64:ff9b::11.0.0.1",
    };
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        assert_string_equal(verdict(addresses[i], NULL, 0), "public");
}

TEST(the_hosts_own_networks_are_closed_even_with_public_addresses) {
    struct ip_range local[2];
    assert_true(ip_range_parse("11.1.2.3/29", &local[0]));
    assert_true(ip_range_parse("2a02:1:2:3::9/64", &local[1]));
    assert_contains(verdict("11.1.2.7", local, 2), "own network");
    assert_contains(verdict("64:ff9b::11.1.2.3", local, 2), "own network");
    assert_contains(verdict("2a02:1:2:3:ffff::1", local, 2), "own network");
    assert_string_equal(verdict("11.1.2.8", local, 2), "public");
    assert_string_equal(verdict("2a02:1:2:4::1", local, 2), "public");
}

TEST(a_name_that_the_host_cannot_resolve_must_look_public) {
    static const char *const names[] = {
        "localhost", "printer",    "app.localhost", "nas.local", "metadata.google.internal",
        "127.1",     "2130706433", "0177.0.0.1",    "0x7f.0x1",  "::1",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(host_looks_public(names[i]));
    assert_true(host_looks_public("3m.example.org"));
}

static bool covers(const char *list, const char *asked) {
    struct authority target;
    assert_true(authority_parse(asked, &target));
    return no_proxy_covers(list, &target);
}

TEST(no_proxy_takes_names_ports_and_ranges) {
    const char *list = "Corp.example, .lab.example:8443 10.1.0.0/16,::5";
    assert_true(covers(list, "corp.example:80"));
    assert_true(covers(list, "git.corp.example:443"));
    assert_true(covers(list, "a.lab.example:8443"));
    assert_true(covers(list, "10.1.2.3:80"));
    assert_true(covers(list, "[::5]:80"));
    assert_true(covers("*", "example.org:80"));
    assert_false(covers(list, "notcorp.example:80"));
    assert_false(covers(list, "a.lab.example:443"));
    assert_false(covers(list, "10.2.0.1:80"));
}

TEST(a_proxy_setting_is_decoded_and_never_quoted) {
    struct parent_proxy proxy;
    struct error err;
    assert_true(parent_proxy_parse("me:p%40ss@Proxy.example:3128/", &proxy, &err));
    assert_string_equal(proxy.authority.host, "proxy.example");
    assert_int_equal(proxy.authority.port, 3128);
    assert_string_equal(proxy.password, "p@ss");

    assert_false(parent_proxy_parse("https://me:hunter2@proxy.example", &proxy, &err));
    assert_null(strstr(err.message, "hunter2"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_addresses_are_named_in_every_spelling),
        cmocka_unit_test(the_neighbours_of_closed_ranges_are_public),
        cmocka_unit_test(the_hosts_own_networks_are_closed_even_with_public_addresses),
        cmocka_unit_test(a_name_that_the_host_cannot_resolve_must_look_public),
        cmocka_unit_test(no_proxy_takes_names_ports_and_ranges),
        cmocka_unit_test(a_proxy_setting_is_decoded_and_never_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
