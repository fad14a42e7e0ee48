#include "gateway/http/tls_options.h"

#include "base/cleanup.h"
#include "base/os/system.h"
#include "base/text.h"

#include <gnutls/x509.h>

/* With GnuTLS, libcurl checks the chain and the name, but not the certificate's purpose. It also
 * keeps every root, 4 MB in all, for as long as the connection is open. */
static int after_handshake(void *curl, char *remote, char *local, int remote_port, int local_port) {
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    long made = 0;
    if (curl_easy_getinfo(curl, CURLINFO_NUM_CONNECTS, &made) == CURLE_OK && made == 0)
        return CURL_PREREQFUNC_OK;

    const struct curl_tlssessioninfo *tls = NULL;
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID,
                                     (unsigned char *)GNUTLS_KP_TLS_WWW_SERVER, 0};
    unsigned faults = 0;
    if (curl_easy_getinfo(curl, CURLINFO_TLS_SSL_PTR, &tls) != CURLE_OK || !tls->internals ||
        gnutls_certificate_verify_peers(tls->internals, &purpose, 1, &faults) < 0 || faults != 0)
        return CURL_PREREQFUNC_ABORT;

    void *credentials = NULL;
    gnutls_x509_trust_list_t no_roots = NULL;
    if (gnutls_credentials_get(tls->internals, GNUTLS_CRD_CERTIFICATE, &credentials) == 0 &&
        gnutls_x509_trust_list_init(&no_roots, 1) == 0)
        gnutls_certificate_set_trust_list(credentials, no_roots, 0);
    return CURL_PREREQFUNC_OK;
}

void tls_options_set(CURL *curl) {
    const char *named = os_env(os_env("SSL_CERT_FILE") ? "SSL_CERT_FILE" : "CURL_CA_BUNDLE");
    if (named) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, named);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, named);
    }
    if (!text_starts_with(curl_version_info(CURLVERSION_NOW)->ssl_version, "GnuTLS"))
        return;
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, after_handshake);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, curl);

    /* GnuTLS would read, and trust, every file in the system's folder, beside the bundle in it. */
    const char *folder = NULL;
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_getinfo(curl, CURLINFO_CAPATH, &folder);
    /* A later connection must not get the roots that were emptied. */
    curl_easy_setopt(curl, CURLOPT_CA_CACHE_TIMEOUT, 0L);
#endif
    AUTO_FREE char *bundle = folder ? text_format("%s/ca-certificates.crt", folder) : NULL;
    if (named || (bundle && access(bundle, R_OK) == 0)) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, named ? named : bundle);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}
