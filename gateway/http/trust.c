#include "gateway/http/trust.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

#include <gnutls/x509.h>

enum { MOST_CHAIN = 16 };

static pthread_mutex_t roots_lock = PTHREAD_MUTEX_INITIALIZER;
static gnutls_x509_trust_list_t loaded_roots;

static const char *roots_file(void) {
    return os_env("SSL_CERT_FILE") ? os_env("SSL_CERT_FILE") : os_env("CURL_CA_BUNDLE");
}

/* A failure to load leaves the list empty, which trusts nobody. */
static gnutls_x509_trust_list_t roots(void) {
    LOCK_SCOPE(&roots_lock);
    if (loaded_roots)
        return loaded_roots;
    if (gnutls_x509_trust_list_init(&loaded_roots, 0) < 0)
        abort();
    if (roots_file())
        gnutls_x509_trust_list_add_trust_file(loaded_roots, roots_file(), NULL, GNUTLS_X509_FMT_PEM,
                                              0, 0);
    else
        gnutls_x509_trust_list_add_system_trust(loaded_roots, 0, 0);
    return loaded_roots;
}

void trust_unload_roots(void) {
    if (loaded_roots)
        gnutls_x509_trust_list_deinit(STEAL(loaded_roots), 1);
}

/* Returns GnuTLS's flags for what is wrong, or 0. */
static unsigned chain_faults(char *host, const gnutls_datum_t *presented, unsigned count) {
    gnutls_x509_crt_t chain[MOST_CHAIN] = {0};
    bool parsed = true;
    for (unsigned i = 0; i < count && parsed; i++)
        parsed = gnutls_x509_crt_init(&chain[i]) >= 0 &&
                 gnutls_x509_crt_import(chain[i], &presented[i], GNUTLS_X509_FMT_DER) >= 0;

    gnutls_typed_vdata_st wanted[] = {
        {GNUTLS_DT_DNS_HOSTNAME, (unsigned char *)host, 0},
        {GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_SERVER, 0},
    };
    /* That of GnuTLS's default priorities. */
    unsigned strength = GNUTLS_PROFILE_TO_VFLAGS(GNUTLS_PROFILE_LOW);
    unsigned faults = 0;
    if (!parsed ||
        gnutls_x509_trust_list_verify_crt2(roots(), chain, count, wanted, COUNT_OF(wanted),
                                           strength, &faults, NULL) < 0)
        faults = GNUTLS_CERT_INVALID;
    for (unsigned i = 0; i < count && chain[i]; i++)
        gnutls_x509_crt_deinit(chain[i]);
    return faults;
}

static bool refuse(struct trust *trust, unsigned faults) {
    gnutls_datum_t words = {0};
    gnutls_certificate_verification_status_print(faults, GNUTLS_CRT_X509, &words, 0);
    text_store(trust->refusal, sizeof trust->refusal, (const char *)words.data);
    text_trim(trust->refusal);
    gnutls_free(words.data);
    return false;
}

static bool connection_is_trusted(struct trust *trust) {
    const struct curl_tlssessioninfo *tls = NULL;
    const gnutls_datum_t *chain = NULL;
    unsigned count = 0;
    if (curl_easy_getinfo(trust->curl, CURLINFO_TLS_SSL_PTR, &tls) == CURLE_OK &&
        tls->backend == CURLSSLBACKEND_GNUTLS && tls->internals)
        chain = gnutls_certificate_get_peers(tls->internals, &count);
    if (!chain || count == 0 || chain->size == 0)
        return refuse(trust, GNUTLS_CERT_INVALID);

    struct buffer *accepted = &trust->accepted;
    if (accepted->size == chain->size && memcmp(accepted->data, chain->data, chain->size) == 0)
        return true;
    unsigned faults = chain_faults(trust->host, chain, SMALLER(count, MOST_CHAIN));
    if (faults != 0)
        return refuse(trust, faults);
    buffer_free(accepted);
    buffer_add(accepted, chain->data, chain->size);
    return true;
}

static int before_request(void *trust, char *remote, char *local, int remote_port, int local_port) {
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    return connection_is_trusted(trust) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

void trust_attach(struct trust *trust, CURL *curl, const char *host) {
    trust->curl = curl;
    trust->host = text_copy(host);
    if (roots_file()) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, roots_file());
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, roots_file());
    }
    /* libcurl's own check goes off only once ours is in place. */
    if (text_starts_with(curl_version_info(CURLVERSION_NOW)->ssl_version, "GnuTLS") &&
        curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request) == CURLE_OK) {
        curl_easy_setopt(curl, CURLOPT_PREREQDATA, trust);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 2L);
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

void trust_free(struct trust *trust) {
    free(trust->host);
    buffer_free(&trust->accepted);
}
