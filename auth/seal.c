#include "auth/seal.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/os/system.h"

#include <gnutls/crypto.h>

enum { NONCE_BYTES = 12, TAG_BYTES = 16 };

/* These calls fail only for want of memory. */
static void require(int result) {
    if (result < 0)
        abort();
}

struct seal_key seal_derive_key(const char *secret, const char *salt) {
    struct seal_key key;
    require(
        gnutls_hmac_fast(GNUTLS_MAC_SHA256, salt, strlen(salt), secret, strlen(secret), key.bytes));
    return key;
}

static gnutls_aead_cipher_hd_t open_cipher(const struct seal_key *key) {
    gnutls_aead_cipher_hd_t cipher = NULL;
    const gnutls_datum_t bytes = {(unsigned char *)key->bytes, sizeof key->bytes};
    require(gnutls_aead_cipher_init(&cipher, GNUTLS_CIPHER_AES_256_GCM, &bytes));
    return cipher;
}

char *seal_text(const struct seal_key *key, const char *purpose, const char *text) {
    size_t size = strlen(text) + TAG_BYTES;
    AUTO_FREE char *nonce = memory_alloc(NONCE_BYTES + size);
    os_random(nonce, NONCE_BYTES);
    gnutls_aead_cipher_hd_t cipher = open_cipher(key);
    require(gnutls_aead_cipher_encrypt(cipher, nonce, NONCE_BYTES, purpose, strlen(purpose),
                                       TAG_BYTES, text, strlen(text), nonce + NONCE_BYTES, &size));
    gnutls_aead_cipher_deinit(cipher);
    return base64_encode(nonce, NONCE_BYTES + size);
}

char *seal_open(const struct seal_key *key, const char *purpose, const char *sealed) {
    AUTO_BUFFER struct buffer bytes = {0};
    if (!sealed || !base64_decode(sealed, &bytes) || bytes.size < NONCE_BYTES + TAG_BYTES)
        return NULL;
    size_t size = bytes.size;
    AUTO_FREE char *text = memory_alloc(size);
    gnutls_aead_cipher_hd_t cipher = open_cipher(key);
    int result = gnutls_aead_cipher_decrypt(cipher, bytes.data, NONCE_BYTES, purpose,
                                            strlen(purpose), TAG_BYTES, bytes.data + NONCE_BYTES,
                                            bytes.size - NONCE_BYTES, text, &size);
    gnutls_aead_cipher_deinit(cipher);
    return result < 0 ? NULL : STEAL(text);
}
