#include "auth/token.h"

#include "auth/crypto.h"
#include "base/encoding.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

char *token_new(void) {
    uint8_t secret[32];
    os_random(secret, sizeof secret);
    AUTO_FREE char *encoded = base64url_encode(secret, sizeof secret);
    memory_wipe(secret, sizeof secret);
    return text_format("grt_%s", encoded);
}

char *token_hash(const char *token) {
    uint8_t hash[CRYPTO_HASH_BYTES];
    crypto_sha256(token, strlen(token), hash);
    return hex_encode(hash, sizeof hash);
}
