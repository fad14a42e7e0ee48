/* auth/identity.h: the host's certificate and key, and the pin by which peers know them. */
#pragma once

#include "auth/crypto.h"
#include "base/cleanup.h"

#define PIN_PREFIX "sha256//"

struct identity {
    /* PEM. */
    char *certificate;
    char *key;
    /* As curl takes it: "sha256//…". */
    char *pin;
    int64_t expires_ms;
};

#define AUTO_IDENTITY AUTO(identity_free)

/* The host's own, made on first use. Safe when two processes ask at once. */
MUST_CHECK bool identity_own(const char *state, struct identity *out, struct error *err);
/* The operator's files; the error says which is wrong, or that they do not belong together. */
MUST_CHECK bool identity_load(const char *certificate_path, const char *key_path,
                              struct identity *out, struct error *err);
/* A new one, which no file holds. */
MUST_CHECK bool identity_new(struct identity *out, struct error *err);
/* Copies both. It sets *out only for PAIR_GOOD. */
enum pair_verdict identity_from_text(const char *certificate, const char *key,
                                     struct identity *out);
void identity_free(struct identity *identity);
