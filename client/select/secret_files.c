#include "client/select/secret_files.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

#define IS_ONE_OF(text, list) is_one_of(text, list, COUNT_OF(list))

enum { READ_MOST = 32 * KB, NAME_MOST = 256 };

static const char *const environment = "environment file";
static const char *const private_key = "private key";
static const char *const credentials = "credentials";

static const char *const key_names[] = {"id_rsa",        "id_dsa",     "id_ecdsa",
                                        "id_ed25519",    "master.key", "id_ecdsa_sk",
                                        "id_ed25519_sk", "secring.gpg"};
static const char *const key_endings[] = {".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx"};
static const char *const credential_names[] = {".netrc",
                                               "_netrc",
                                               ".git-credentials",
                                               ".pgpass",
                                               ".pypirc",
                                               ".htpasswd",
                                               ".s3cfg",
                                               ".boto",
                                               ".dockercfg",
                                               ".vault-token",
                                               ".my.cnf",
                                               "kubeconfig",
                                               "credentials",
                                               "credentials.json",
                                               ".credentials.json",
                                               "secrets.json",
                                               "secrets.yml",
                                               "secrets.yaml",
                                               "secrets.toml",
                                               "credentials.toml",
                                               ".dev.vars",
                                               ".secrets",
                                               "terraform.tfstate",
                                               "terraform.tfstate.backup",
                                               "application_default_credentials.json"};
static const char *const credential_paths[] = {".docker/config.json", ".kube/config",
                                               ".codex/auth.json", ".gemini/oauth_creds.json",
                                               "gh/hosts.yml"};
static const char *const sample_words[] = {"example", "examples", "sample",   "template",
                                           "tmpl",    "dist",     "defaults", "schema"};
/* Code about the environment, such as ".env.d.ts", is not the environment. */
static const char *const code_endings[] = {".js", ".ts", ".py", ".md"};
/* A key may have any of these endings, or none, and so may much else. */
static const char *const open_endings[] = {"",      ".pem",  ".key", ".p8",  ".pk8", ".asc",
                                           ".priv", ".json", ".txt", ".bak", ".old", ".ovpn"};
static const char *const token_holders[] = {".npmrc", ".yarnrc", ".yarnrc.yml", ".envrc"};
static const char *const token_words[] = {"_auth",    "npmauth", "token",
                                          "password", "secret",  "_key"};

static bool is_one_of(const char *text, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*text == *list[i] && strcmp(text, list[i]) == 0)
            return true;
    return false;
}

static const char *ending_of(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : "";
}

static bool is_sample(const char *name) {
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, name, ".-_");
    for (size_t i = 0; i < words.count; i++)
        if (IS_ONE_OF(words.items[i], sample_words))
            return true;
    return false;
}

static bool is_environment(const char *name) {
    bool named = (text_starts_with(name, ".env") && strchr(".-_", name[strlen(".env")])) ||
                 text_equal(ending_of(name), ".env");
    return named && !is_sample(name) && !IS_ONE_OF(ending_of(name), code_endings);
}

const char *secret_by_name(const char *path) {
    char name[NAME_MOST];
    text_store(name, sizeof name, path_name(path));
    text_lower(name);
    if (is_environment(name))
        return environment;
    if (IS_ONE_OF(name, key_names) || IS_ONE_OF(ending_of(name), key_endings))
        return private_key;
    if (IS_ONE_OF(name, credential_names) || text_starts_with(name, "client_secret_"))
        return IS_ONE_OF(ending_of(name), code_endings) ? NULL : credentials;
    for (size_t i = 0; i < COUNT_OF(credential_paths); i++)
        if (text_ends_with(path, credential_paths[i]))
            return credentials;
    return NULL;
}

/* A document may quote the first line of a key, but goes on with no key after it. */
static bool holds_private_key(const char *text) {
    const char *base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *start = text + strspn(text, " \t\n");
    for (const char *at = text; (at = strstr(at, "-----BEGIN ")); at++) {
        const char *end = strstr(at + strlen("-----"), "-----");
        if (!end || !text_find_bytes(at, (size_t)(end - at), "PRIVATE KEY", strlen("PRIVATE KEY")))
            continue;
        if (at == start || at[-1] == '"')
            return true;
        for (const char *line = strchr(end, '\n'); line; line = strchr(line + 1, '\n'))
            if (strspn(line + 1, base64) >= 40)
                return true;
    }
    return strstr(text, "AGE-SECRET-KEY-1") != NULL;
}

/* "_authToken=${NPM_TOKEN}" names a secret and holds none. */
static bool sets_token(const char *text) {
    AUTO_STRINGS struct string_list lines = {0};
    string_list_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = text_lower(lines.items[i]);
        for (size_t word = 0; word < COUNT_OF(token_words); word++)
            if (strstr(line, token_words[word]) && strpbrk(line, "=:") && !strchr(line, '$'))
                return true;
    }
    return false;
}

bool secret_depends_on_content(const char *name) {
    char lower[NAME_MOST];
    text_store(lower, sizeof lower, name);
    text_lower(lower);
    return IS_ONE_OF(lower, token_holders) || IS_ONE_OF(ending_of(lower), open_endings);
}

const char *secret_by_text(const char *name, struct buffer *text) {
    AUTO_FREE char *lower = text_lower(text_copy(name));
    if (text->size == 0 || text->size > READ_MOST)
        return NULL;
    utf8_normalize_file(text);
    if (IS_ONE_OF(lower, token_holders) && sets_token(buffer_text(text)))
        return credentials;
    return holds_private_key(buffer_text(text)) ? private_key : NULL;
}

const char *secret_by_content(const struct dir *parent, const char *name, uint64_t size) {
    if (size == 0 || size > READ_MOST || !secret_depends_on_content(name))
        return NULL;
    AUTO_CLOSE int fd = dir_open_file(parent, name);
    AUTO_BUFFER struct buffer text = {0};
    size_t got = 0;
    if (fd < 0 || !os_read(fd, buffer_reserve(&text, (size_t)size), (size_t)size, &got))
        return NULL;
    buffer_resize(&text, got);
    return secret_by_text(name, &text);
}
