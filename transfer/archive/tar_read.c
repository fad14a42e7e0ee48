#include "transfer/archive/tar_read.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "base/windows_text.h"

#include <archive.h>
#include <archive_entry.h>
#include <wchar.h>

/* How far a tar may run beyond its members' bytes, and what each member earns for its headers.
 * Without this, endless headers or padding would pass every limit. */
#define SLACK (32 * MB)
#define HEADER_SLACK (12 * KB)

struct tar {
    struct archive *archive;
    const struct reader *from;
    uint64_t allowance;
    /* Of the present file. */
    uint64_t unread;
    bool marked, started;
    /* Why `from` failed, which libarchive can't carry. */
    struct error failure;
    char block[128 * 1024];
};

bool tar_is_marked(const char *block) {
    return memcmp(block + 257, "ustar", 5) == 0;
}

static bool read_block(struct tar *tar, size_t *got, struct error *err) {
    if (!reader_fill(tar->from, tar->block, sizeof tar->block, got, err))
        return false;
    if (*got > tar->allowance)
        return members_corrupt(err, "it holds megabytes that belong to no file");
    tar->allowance -= *got;
    tar->marked = tar->marked || (!tar->started && tar_is_marked(tar->block));
    tar->started = true;
    return true;
}

static la_ssize_t supply(struct archive *archive, void *context, const void **block) {
    (void)archive;
    struct tar *tar = context;
    size_t got = 0;
    *block = tar->block;
    return tar->failure.code == ERROR_NONE && read_block(tar, &got, &tar->failure) ? (la_ssize_t)got
                                                                                   : ARCHIVE_FATAL;
}

static bool explain(const struct tar *tar, struct error *err) {
    if (tar->failure.code != ERROR_NONE) {
        *err = tar->failure;
        return false;
    }
    if (!tar->marked && archive_file_count(tar->archive) == 0)
        return members_unknown(err);
    const char *cause = archive_error_string(tar->archive);
    return members_corrupt(err, cause ? cause : "the tar is cut short");
}

static bool read_content(void *context, void *bytes, size_t capacity, size_t *got,
                         struct error *err) {
    struct tar *tar = context;
    size_t wanted = (size_t)SMALLER(capacity, tar->unread);
    la_ssize_t count = wanted > 0 ? archive_read_data(tar->archive, bytes, wanted) : 0;
    if (count < 0)
        return explain(tar, err);
    /* libarchive stops before a sparse file's last hole. */
    if (count == 0)
        memset(bytes, 0, wanted);
    *got = count > 0 ? (size_t)count : wanted;
    tar->unread -= *got;
    return true;
}

static enum file_kind kind_of(struct archive_entry *entry) {
    unsigned type = archive_entry_filetype(entry);
    return type == AE_IFREG   ? FILE_REGULAR
           : type == AE_IFDIR ? FILE_FOLDER
           : type == AE_IFLNK ? FILE_LINK
                              : FILE_SPECIAL;
}

static int64_t mtime_of(struct archive_entry *entry) {
    const int64_t second = 1000000000;
    int64_t seconds = SMALLER(archive_entry_mtime(entry), INT64_MAX / second - 1);
    return LARGER(seconds, 0) * second + LARGER(archive_entry_mtime_nsec(entry), 0) % second;
}

/* On Windows alone, libarchive decodes a pax name, and then only its UTF-16 form is whole. */
static char *name_from(const struct tar *tar, struct archive_entry *entry, const char *bytes,
                       const wchar_t *(*get_wide)(struct archive_entry *)) {
    bool spoilt = sizeof(wchar_t) == sizeof(uint16_t) &&
                  archive_format(tar->archive) == ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE &&
                  !(bytes && utf8_is_valid(bytes, strlen(bytes)));
    const wchar_t *wide = spoilt ? get_wide(entry) : NULL;
    return wide ? utf8_from_utf16((const uint16_t *)wide, wcslen(wide)) : text_copy(bytes);
}

static bool visit_entry(struct tar *tar, struct archive_entry *entry,
                        const struct member_visitor *visitor, struct error *err) {
    AUTO_FREE char *name =
        name_from(tar, entry, archive_entry_pathname(entry), archive_entry_pathname_w);
    AUTO_FREE char *original =
        name_from(tar, entry, archive_entry_hardlink(entry), archive_entry_hardlink_w);
    AUTO_FREE char *link =
        name_from(tar, entry, archive_entry_symlink(entry), archive_entry_symlink_w);
    struct member member = {.name = name,
                            .kind = original ? FILE_NONE : kind_of(entry),
                            .original = original,
                            .executable = (archive_entry_perm(entry) & 0100) != 0,
                            .mtime_ns = mtime_of(entry),
                            .content = {read_content, tar}};
    if (!member.name || archive_entry_size(entry) < 0)
        return members_corrupt(err, "a member has no name or no size");
    if (member.kind == FILE_REGULAR)
        member.size = (uint64_t)archive_entry_size(entry);
    tar->unread = member.size;
    tar->allowance = SMALLER(tar->allowance, SLACK) + HEADER_SLACK + member.size;

    struct span target = {link, 0};
    if (member.kind == FILE_LINK) {
        member.size = target.size = target.data ? strlen(target.data) : 0;
        member.content = reader_from_span(&target);
    }
    return visitor->visit(visitor->context, &member, err);
}

static bool read_to_end(struct tar *tar, struct error *err) {
    if (tar->failure.code != ERROR_NONE)
        return explain(tar, err);
    /* To libarchive, a tar that is cut between two members ends well. */
    if (archive_filter_bytes(tar->archive, 0) == archive_read_header_position(tar->archive))
        return members_corrupt(err, "the tar is cut short before its end marker");
    for (size_t got = 1; got > 0;)
        if (!read_block(tar, &got, err))
            return false;
    return true;
}

/* The usual warning is that a name is not ASCII: in the C locale its bytes stay as they are. But
 * to pass over a malformed pax record is to give a file the wrong name or content. */
static bool is_harmless(const struct tar *tar, int status) {
    const char *warning = archive_error_string(tar->archive);
    return status == ARCHIVE_WARN && !(warning && strstr(warning, "alformed"));
}

static bool read_entries(struct tar *tar, const struct member_visitor *visitor, struct error *err) {
    archive_read_support_format_tar(tar->archive);
    /* Where it is on, it swallows any file whose name starts with "._". */
    archive_read_set_format_option(tar->archive, "tar", "mac-ext", NULL);
    if (archive_read_open(tar->archive, tar, NULL, supply, NULL) != ARCHIVE_OK)
        return explain(tar, err);
    for (;;) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(tar->archive, &entry);
        if (status == ARCHIVE_EOF)
            return read_to_end(tar, err);
        if (status != ARCHIVE_OK && !is_harmless(tar, status))
            return explain(tar, err);
        if (!visit_entry(tar, entry, visitor, err))
            return false;
    }
}

bool tar_read(const struct reader *from, const struct member_visitor *visitor, struct error *err) {
    AUTO_FREE struct tar *tar = memory_alloc(sizeof *tar);
    tar->from = from;
    tar->allowance = SLACK;
    tar->archive = archive_read_new();
    if (!tar->archive)
        abort();
    bool done = read_entries(tar, visitor, err);
    archive_read_free(tar->archive);
    return done;
}
