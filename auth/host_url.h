/* auth/host_url.h: an address of a host, in its one spelling: "https://HOST[:PORT]". */
#pragma once

#include "policy/host_rule.h"

/* How many an invite holds, and how many a host may tell of. */
enum { HOST_URLS_MOST = 8 };

char *host_url_make(const char *host, uint16_t port);
/* False unless it is "https://" and an authority. The port is 0 if there is none. */
MUST_CHECK bool host_url_split(const char *url, struct authority *out);
/* Adds each address that was typed, parted by commas or spaces: "my.host", "my.host:7443" or
 * "https://my.host". A bare name takes `usual_port`. */
MUST_CHECK bool host_urls_read(const char *typed, uint16_t usual_port, struct string_list *out,
                               struct error *err);

/* 0.0.0.0 or :: */
bool host_is_wildcard(const char *host);
