#include "auth/crypto.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

#include <mbedtls/ecp.h>
#include <mbedtls/md.h>
#include <mbedtls/oid.h>
#include <mbedtls/version.h>
#include <mbedtls/x509_crt.h>

enum { PEM_MOST_BYTES = 2048, SERIAL_BYTES = 16 };

static int give_random(void *context, unsigned char *bytes, size_t size) {
    (void)context;
    os_random(bytes, size);
    return 0;
}

#if MBEDTLS_VERSION_MAJOR >= 3
#define AND_RANDOM , give_random, NULL
#else
#define AND_RANDOM
#endif

#if MBEDTLS_VERSION_NUMBER >= 0x03040000
#define set_serial mbedtls_x509write_crt_set_serial_raw
#else
static int set_serial(mbedtls_x509write_cert *draft, const unsigned char *bytes, size_t size) {
    AUTO(mbedtls_mpi_free) mbedtls_mpi serial;
    mbedtls_mpi_init(&serial);
    int failure = mbedtls_mpi_read_binary(&serial, bytes, size);
    return failure ? failure : mbedtls_x509write_crt_set_serial(draft, &serial);
}
#endif

static void start_library(void) {
#ifdef MBEDTLS_USE_PSA_CRYPTO
    psa_crypto_init();
#endif
}

void crypto_sha256(const void *bytes, size_t size, uint8_t out[CRYPTO_HASH_BYTES]) {
    if (mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), bytes, size, out) != 0)
        abort();
}

static int parse_key(mbedtls_pk_context *pair, const char *key) {
    return mbedtls_pk_parse_key(pair, (const unsigned char *)key, strlen(key) + 1, NULL,
                                0 AND_RANDOM);
}

bool crypto_new_key(char **out, struct error *err) {
    start_library();
    AUTO(mbedtls_pk_free) mbedtls_pk_context pair;
    mbedtls_pk_init(&pair);
    unsigned char pem[PEM_MOST_BYTES];
    if (mbedtls_pk_setup(&pair, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY)) != 0 ||
        mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(pair), give_random, NULL) !=
            0 ||
        mbedtls_pk_write_key_pem(&pair, pem, sizeof pem) != 0)
        return error_set(err, ERROR_SYSTEM, "mbedtls could not make a key; give --cert and --key");
    *out = text_copy((const char *)pem);
    memory_wipe(pem, sizeof pem);
    return true;
}

/* Version 2.28 has no call for this, so here is the DER: localhost and 127.0.0.1. */
static int set_local_names(mbedtls_x509write_cert *draft) {
    static const unsigned char names[] = "\x30\x11\x82\x09localhost\x87\x04\x7f\0\0\x01";
    return mbedtls_x509write_crt_set_extension(draft, MBEDTLS_OID_SUBJECT_ALT_NAME,
                                               MBEDTLS_OID_SIZE(MBEDTLS_OID_SUBJECT_ALT_NAME), 0,
                                               names, sizeof names - 1);
}

bool crypto_new_certificate(const char *key, int first_year, int last_year, char **out,
                            struct error *err) {
    start_library();
    AUTO(mbedtls_pk_free) mbedtls_pk_context pair;
    AUTO(mbedtls_x509write_crt_free) mbedtls_x509write_cert draft;
    mbedtls_pk_init(&pair);
    mbedtls_x509write_crt_init(&draft);
    if (parse_key(&pair, key) != 0)
        return error_set(err, ERROR_CORRUPT_STATE, "it holds no private key");

    unsigned char serial[SERIAL_BYTES];
    os_random(serial, sizeof serial);
    /* Positive, and with no zero in front. */
    serial[0] = (serial[0] & 0x3F) | 0x40;
    AUTO_FREE char *from = text_format("%04d0101000000", first_year);
    AUTO_FREE char *until = text_format("%04d1231235959", last_year);

    mbedtls_x509write_crt_set_md_alg(&draft, MBEDTLS_MD_SHA256);
    mbedtls_x509write_crt_set_subject_key(&draft, &pair);
    mbedtls_x509write_crt_set_issuer_key(&draft, &pair);
    unsigned char pem[PEM_MOST_BYTES];
    if (mbedtls_x509write_crt_set_subject_name(&draft, "CN=guestroom") != 0 ||
        mbedtls_x509write_crt_set_issuer_name(&draft, "CN=guestroom") != 0 ||
        mbedtls_x509write_crt_set_validity(&draft, from, until) != 0 ||
        mbedtls_x509write_crt_set_basic_constraints(&draft, 0, -1) != 0 ||
        set_serial(&draft, serial, sizeof serial) != 0 || set_local_names(&draft) != 0 ||
        mbedtls_x509write_crt_pem(&draft, pem, sizeof pem, give_random, NULL) != 0)
        return error_set(err, ERROR_SYSTEM, "mbedtls could not make a certificate for it");
    *out = text_copy((const char *)pem);
    return true;
}

/* timegm, which not every platform has. Years start in March here, so leap days come last. */
static int64_t ms_since_1970(const mbedtls_x509_time *time) {
    int64_t year = time->year - (time->mon <= 2);
    int64_t month = (time->mon + 9) % 12;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
                   time->day - 719469;
    return (((days * 24 + time->hour) * 60 + time->min) * 60 + time->sec) * 1000;
}

enum pair_verdict crypto_check_pair(const char *certificate, const char *key,
                                    struct certificate_facts *out) {
    static const char end_mark[] = "-----END CERTIFICATE-----";
    start_library();
    AUTO(mbedtls_x509_crt_free) mbedtls_x509_crt leaf;
    AUTO(mbedtls_pk_free) mbedtls_pk_context pair;
    mbedtls_x509_crt_init(&leaf);
    mbedtls_pk_init(&pair);

    /* Given a whole chain, mbedtls would pass over a first certificate that it can't read. */
    const char *end = strstr(certificate, end_mark);
    size_t length = end ? (size_t)(end - certificate) + strlen(end_mark) : 0;
    AUTO_FREE char *first = text_copy_part(certificate, length);
    if (mbedtls_x509_crt_parse(&leaf, (const unsigned char *)first, length + 1) != 0)
        return PAIR_BAD_CERTIFICATE;
    int failure = parse_key(&pair, key);
    if (failure != 0)
        return strstr(key, "ENCRYPTED") ? PAIR_LOCKED_KEY : PAIR_BAD_KEY;
    if (mbedtls_pk_check_pair(&leaf.pk, &pair AND_RANDOM) != 0)
        return PAIR_MISMATCH;

    crypto_sha256(leaf.pk_raw.p, leaf.pk_raw.len, out->key_hash);
    out->expires_ms = ms_since_1970(&leaf.valid_to);
    return PAIR_GOOD;
}
