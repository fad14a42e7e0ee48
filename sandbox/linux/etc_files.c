#include "sandbox/linux/etc_files.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "sandbox/linux/mounts.h"

#include <fnmatch.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <regex.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Each list holds shell patterns, separated by spaces. */

#define FOR_ALL_PROGRAMS                                                                           \
    "/etc/ld.so.cache /etc/localtime /etc/timezone /etc/os-release /etc/ssl/certs "                \
    "/etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates/extracted /etc/pki/ca-trust "     \
    "/etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf /etc/crypto-policies "      \
    "/etc/protocols /etc/services /etc/mime.types /etc/fonts /etc/debian_version /etc/java "       \
    "/etc/java-*-openjdk /etc/maven/m2.conf /etc/maven/logging"

/* What is generated or often edited, and all that there is where dpkg does not keep the sums. */
#define FOR_KNOWN_TOOLS                                                                            \
    "/etc/php /etc/php.ini /etc/php.d /etc/R /etc/matplotlibrc /etc/chromium /etc/chromium.d "     \
    "/etc/manpath.config /etc/man_db.conf /etc/groff /etc/texmf /etc/papersize /etc/xml "          \
    "/etc/sgml /etc/ImageMagick-6 /etc/ImageMagick-7 /etc/mono /etc/dotnet /etc/fpc*.cfg "         \
    "/etc/ld.so.conf /etc/ld.so.conf.d /etc/shells"

/* Even as shipped. The first are where an employer's package would put a token; a login shell's
 * files would reset the PATH; and the rest is of use only to the system's services. */
#define NEVER                                                                                      \
    "pip.conf npmrc gitconfig conda apt ssh ssl/private ssl/certs/ssl-cert-snakeoil.pem "          \
    "profile* zsh environment* "                                                                   \
    "apparmor* cron* default init.d logrotate.d pam.* security sudo* systemd"

/* A value for a name such as "password", or a URL with a user, before any comment. */
#define CREDENTIAL                                                                                 \
    "^[^#;]*((passw|_pw|_pat\\b|secret|token|api_?key|credential)[a-z_]*[\"']? *[=:] *[\"']?"      \
    "[^ \"']|://[^/ ]*@|[?&]auth)"

#define DPKG_STATUS "/var/lib/dpkg/status"
/* The sums of files that packages have generated. */
#define UCF_SUMS "/var/lib/ucf/hashfile"

enum { MOST_FILE_BYTES = 8 * 1024 * 1024, MOST_DATABASE_BYTES = 256 * 1024 * 1024 };
enum { SUM_LENGTH = 2 * MD5_DIGEST_SIZE };

struct walk {
    const char *folder;
    uint64_t *stamp;
    /* May be NULL. */
    struct string_list *found;
};

static bool add_stamp(const char *path, struct stat *status, uint64_t *stamp) {
    if (lstat(path, status) != 0)
        return false;
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size, status->st_mode,
                             status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    /* A sum, since a folder lists its names in any order. */
    *stamp += XXH3_64bits(facts, sizeof facts);
    return true;
}

static void walk_path(const char *path, struct walk walk);

/* A link is never changed in place, so its folder's stamp stands for it. */
static bool visit(void *context, const char *name, enum file_kind kind) {
    const struct walk *walk = context;
    if (kind == FILE_LINK && !walk->found)
        return true;
    AUTO_FREE char *path = path_join(walk->folder, name);
    walk_path(path, *walk);
    return true;
}

static void walk_path(const char *path, struct walk walk) {
    struct stat status;
    if (!add_stamp(path, &status, walk.stamp))
        return;
    AUTO_DIR struct dir *dir = S_ISDIR(status.st_mode) ? dir_open(path) : NULL;
    walk.folder = path;
    if (!(dir && dir_list(dir, visit, &walk)) && walk.found)
        string_list_add(walk.found, path);
}

/* One that is a link, as the time zone is, comes with its target where that is in /etc too. */
static void walk_all(const char *patterns, struct walk walk) {
    AUTO_STRINGS struct string_list paths = {0};
    mounts_expand(patterns, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        walk_path(paths.items[i], walk);
        AUTO_FREE char *real = os_real_path(paths.items[i]);
        if (text_starts_with(real, "/etc/") && !text_equal(real, paths.items[i]))
            walk_path(real, walk);
    }
}

uint64_t etc_files_stamp(void) {
    static const char rules[] = FOR_ALL_PROGRAMS FOR_KNOWN_TOOLS NEVER CREDENTIAL;
    uint64_t stamp = XXH3_64bits(rules, sizeof rules);
    walk_all(FOR_ALL_PROGRAMS " " FOR_KNOWN_TOOLS " " DPKG_STATUS " " UCF_SUMS,
             (struct walk){.stamp = &stamp});
    return stamp;
}

struct selection {
    struct string_list never;
    regex_t credential;
    struct string_list *out;
};

static bool folders_are_open(const char *path) {
    AUTO_FREE char *folder = path_parent(path);
    struct stat status;
    return text_equal(folder, "/etc") || (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
                                          (status.st_mode & S_IXOTH) && folders_are_open(folder));
}

/* Whether it may be shown at all. A link has no content. */
static bool read_candidate(const struct selection *selection, const char *path,
                           struct buffer *content) {
    if (!text_starts_with(path, "/etc/"))
        return false;
    for (size_t i = 0; i < selection->never.count; i++)
        if (fnmatch(selection->never.items[i], path + strlen("/etc/"), FNM_LEADING_DIR) == 0)
            return false;
    struct stat status;
    struct error ignored;
    if (lstat(path, &status) != 0 || !(status.st_mode & S_IROTH) || !folders_are_open(path))
        return false;
    return S_ISLNK(status.st_mode) ||
           (S_ISREG(status.st_mode) && file_read(path, MOST_FILE_BYTES, content, &ignored) &&
            !strstr(buffer_text(content), "PRIVATE KEY-----"));
}

static void select_if_shipped(struct selection *selection, const char *path, const char *sum) {
    AUTO_BUFFER struct buffer content = {0};
    if (!read_candidate(selection, path, &content))
        return;
    struct md5_ctx hash;
    uint8_t digest[MD5_DIGEST_SIZE];
    char text[SUM_LENGTH];
    md5_init(&hash);
    md5_update(&hash, content.size, (const uint8_t *)buffer_text(&content));
    HASHING_DIGEST(md5_digest, &hash, sizeof digest, digest);
    base16_encode_update(text, sizeof digest, digest);
    if (strncmp(text, sum, sizeof text) == 0)
        string_list_add(selection->out, path);
}

/* dpkg's lines are " PATH SUM", and ucf's "SUM  PATH". */
static void select_shipped(struct selection *selection, const char *database) {
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    if (!file_read(database, MOST_DATABASE_BYTES, &text, &ignored) || text.size == 0)
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        char *path = strstr(line, " /etc/");
        char *after = path == line ? strchr(path + 1, ' ') : NULL;
        if (after) {
            *after = '\0';
            select_if_shipped(selection, path + 1, after + 1);
        } else if (path && path - line == SUM_LENGTH + 1) {
            select_if_shipped(selection, path + 1, line);
        }
    }
}

static void select_named(struct selection *selection, const char *patterns, bool searched) {
    AUTO_STRINGS struct string_list found = {0};
    walk_all(patterns, (struct walk){.stamp = &(uint64_t){0}, .found = &found});
    for (size_t i = 0; i < found.count; i++) {
        AUTO_BUFFER struct buffer content = {0};
        if (!string_list_has(selection->out, found.items[i]) &&
            read_candidate(selection, found.items[i], &content) &&
            (!searched ||
             regexec(&selection->credential, buffer_text(&content), 0, NULL, 0) == REG_NOMATCH))
            string_list_add(selection->out, found.items[i]);
    }
}

void etc_files_list(struct string_list *out) {
    struct selection selection = {.out = out};
    string_list_split(&selection.never, NEVER, " ");
    select_shipped(&selection, DPKG_STATUS);
    select_shipped(&selection, UCF_SUMS);
    select_named(&selection, FOR_ALL_PROGRAMS, false);
    if (regcomp(&selection.credential, CREDENTIAL,
                REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB) == 0) {
        select_named(&selection, FOR_KNOWN_TOOLS, true);
        regfree(&selection.credential);
    }
    string_list_free(&selection.never);
}
