#include "auth/identity.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

#define YEAR_MS INT64_C(31556952000)
enum { LIFE_YEARS = 10 };

static bool read_pem(const char *path, char **out, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(path, MB, &text, err))
        return false;
    utf8_normalize_file(&text);
    *out = buffer_take(&text);
    return true;
}

static bool explain(enum pair_verdict verdict, const char *certificate_path, const char *key_path,
                    struct error *err) {
    if (verdict == PAIR_BAD_CERTIFICATE)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s does not start with an RSA or ECDSA certificate in PEM form; check "
                         "--cert",
                         certificate_path);
    if (verdict == PAIR_BAD_KEY)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s holds no RSA or ECDSA private key in PEM form; check --key", key_path);
    if (verdict == PAIR_LOCKED_KEY)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s needs a passphrase; save a copy without one with `openssl pkey`",
                         key_path);
    return error_set(err, ERROR_BAD_REQUEST,
                     "the key in %s does not belong to the first certificate in %s", key_path,
                     certificate_path);
}

enum pair_verdict identity_from_text(const char *certificate, const char *key,
                                     struct identity *out) {
    struct certificate_facts facts;
    enum pair_verdict verdict = crypto_check_pair(certificate, key, &facts);
    if (verdict != PAIR_GOOD)
        return verdict;
    AUTO_FREE char *hash = base64_encode(facts.key_hash, sizeof facts.key_hash);
    *out = (struct identity){text_copy(certificate), text_copy(key),
                             text_format(PIN_PREFIX "%s", hash), facts.expires_ms};
    return verdict;
}

bool identity_load(const char *certificate_path, const char *key_path, struct identity *out,
                   struct error *err) {
    AUTO_FREE char *certificate = NULL;
    AUTO_FREE char *key = NULL;
    if (!read_pem(certificate_path, &certificate, err) || !read_pem(key_path, &key, err))
        return false;
    enum pair_verdict verdict = identity_from_text(certificate, key, out);
    return verdict == PAIR_GOOD || explain(verdict, certificate_path, key_path, err);
}

static bool certify(const char *key, char **out, struct error *err) {
    int year = 1970 + (int)(os_now_ms() / YEAR_MS);
    return crypto_new_certificate(key, year - 1, year + LIFE_YEARS, out, err);
}

bool identity_new(struct identity *out, struct error *err) {
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *certificate = NULL;
    return crypto_new_key(&key, err) && certify(key, &certificate, err) &&
           (identity_from_text(certificate, key, out) == PAIR_GOOD ||
            error_set(err, ERROR_SYSTEM, "cannot read a certificate that was just made"));
}

static bool make_key(const char *path, struct error *err) {
    AUTO_FREE char *key = NULL;
    return crypto_new_key(&key, err) &&
           file_replace(path, key, strlen(key), SURVIVE_POWER_CUT, err);
}

static bool make_certificate(const char *path, const char *key_path, struct error *err) {
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *certificate = NULL;
    if (!read_pem(key_path, &key, err))
        return false;
    if (!certify(key, &certificate, err))
        return error_prefix(err, "restore %s, or delete it and invite your peers again", key_path);
    return file_replace(path, certificate, strlen(certificate), SURVIVE_POWER_CUT, err);
}

/* Peers pin the key, so a certificate that is lost or near its end is simply made again. */
bool identity_own(const char *state, struct identity *out, struct error *err) {
    AUTO_FREE char *lock_path = path_join(state, "host.lock");
    AUTO_FREE char *certificate_path = path_join(state, "host.crt");
    AUTO_FREE char *key_path = path_join(state, "host.key");
    if (!folder_make(state, err))
        return false;
    AUTO_CLOSE int lock = os_open(lock_path, OPEN_UPDATE);
    if (lock < 0 || !os_lock(lock, true))
        return error_system(err, "cannot lock %s", lock_path);
    if (!file_exists(key_path) && !make_key(key_path, err))
        return false;

    struct identity found = {0};
    struct error unusable;
    if (identity_load(certificate_path, key_path, &found, &unusable) &&
        found.expires_ms > os_now_ms() + YEAR_MS) {
        *out = found;
        return true;
    }
    identity_free(&found);
    return make_certificate(certificate_path, key_path, err) &&
           identity_load(certificate_path, key_path, out, err);
}

void identity_free(struct identity *identity) {
    free(identity->certificate);
    memory_free(identity->key);
    free(identity->pin);
    *identity = (struct identity){0};
}
