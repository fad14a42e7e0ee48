/* gateway/http/trust.h: checks a provider's certificate against roots that are loaded only once.
 * With GnuTLS, libcurl before 8.9 parses every root again for each connection, which takes a tenth
 * of a second. There the chain is checked here, between the handshake and the request's first byte.
 */
#pragma once

#include "base/buffer.h"

#include <curl/curl.h>

/* Zeroed at first; it belongs to one handle, and so to one host. */
struct trust {
    CURL *curl;
    char *host;
    /* The certificate that last passed, so that a reused connection costs no second check. */
    struct buffer accepted;
    /* Why the last one did not. */
    char refusal[256];
};

/* The roots are those in SSL_CERT_FILE or CURL_CA_BUNDLE if one is set, else the system's. */
void trust_attach(struct trust *trust, CURL *curl, const char *host);
void trust_free(struct trust *trust);
/* Once no handle is left. */
void trust_unload_roots(void);
