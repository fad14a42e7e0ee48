/* auth/crypto.h: every call to mbedtls, so that one file knows how versions 2.28 and 3 differ.
 * Keys and certificates are PEM text. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { CRYPTO_HASH_BYTES = 32 };

void crypto_sha256(const void *bytes, size_t size, uint8_t out[CRYPTO_HASH_BYTES]);

/* On the curve P-256. */
MUST_CHECK bool crypto_new_key(char **out, struct error *err);
/* Self-signed, and good for localhost. */
MUST_CHECK bool crypto_new_certificate(const char *key, int first_year, int last_year, char **out,
                                       struct error *err);

struct certificate_facts {
    uint8_t key_hash[CRYPTO_HASH_BYTES];
    int64_t expires_ms;
};

enum pair_verdict { PAIR_GOOD, PAIR_BAD_CERTIFICATE, PAIR_BAD_KEY, PAIR_LOCKED_KEY, PAIR_MISMATCH };

/* Of a chain, it judges the first certificate. */
enum pair_verdict crypto_check_pair(const char *certificate, const char *key,
                                    struct certificate_facts *out);
