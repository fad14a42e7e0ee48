/* auth/seal.h: encrypts short secrets with AES-256-GCM, for storage that others may read. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct seal_key {
    uint8_t bytes[32];
};

/* By HKDF's first step. `secret` must be random: nothing here slows a guesser down. */
struct seal_key seal_derive_key(const char *secret, const char *salt);

/* Base64. It opens only for the same `purpose`, so it can't be moved to another use. */
char *seal_text(const struct seal_key *key, const char *purpose, const char *text);
/* NULL if the key or the purpose is another, or the text was changed. */
char *seal_open(const struct seal_key *key, const char *purpose, const char *sealed);
