/* gateway/http/tls_options.h: sets up libcurl's check of a provider's certificate. */
#pragma once

#include <curl/curl.h>

/* The roots are those in SSL_CERT_FILE or CURL_CA_BUNDLE if one is set, else the system's.
 * A certificate that is not meant for a server may end a call as CURLE_ABORTED_BY_CALLBACK. */
void tls_options_set(CURL *curl);
