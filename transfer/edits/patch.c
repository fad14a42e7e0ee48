#include "transfer/edits/patch.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/units.h"
#include "transfer/batcher.h"
#include "transfer/edits/hashing.h"
#include "transfer/edits/patch_internal.h"

#include <inttypes.h>
#include <nettle/sha1.h>

/* Larger files go as binary, which needs no memory. */
#define TEXT_MOST (8 * MB)
enum { LINES_MOST = 250000 };

static bool needs_escape(unsigned char byte) {
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
}

/* Quoted as git does it, so the patch is ASCII wherever its files are. */
static void add_name(struct buffer *out, const char *prefix, const char *path) {
    bool quoted = false;
    for (const char *at = path; *at; at++)
        quoted = quoted || needs_escape((unsigned char)*at);
    buffer_format(out, "%s%s", quoted ? "\"" : "", prefix);
    for (const char *at = path; *at; at++) {
        static const char named[] = "\t\n\r\"\\";
        const char *name = strchr(named, *at);
        if (name)
            buffer_format(out, "\\%c", "tnr\"\\"[name - named]);
        else if (needs_escape((unsigned char)*at))
            buffer_format(out, "\\%03o", (unsigned char)*at);
        else
            buffer_add_byte(out, *at);
    }
    buffer_add_text(out, quoted ? "\"" : "");
}

static void add_name_line(struct buffer *out, const char *marker, const char *prefix,
                          const char *path, const struct file_version *version) {
    buffer_add_text(out, marker);
    if (version->kind == FILE_NONE) {
        buffer_add_text(out, "/dev/null\n");
        return;
    }
    add_name(out, prefix, path);
    buffer_add_text(out, strchr(path, ' ') ? "\t\n" : "\n");
}

static const char *mode_of(const struct file_version *version) {
    return version->kind == FILE_LINK ? "120000" : version->executable ? "100755" : "100644";
}

static void add_title(struct buffer *out, const struct edit *edit) {
    buffer_add_text(out, "diff --git ");
    add_name(out, "a/", edit->path);
    buffer_add_byte(out, ' ');
    add_name(out, "b/", edit->path);
    buffer_add_byte(out, '\n');
    if (edit->before.kind == FILE_NONE)
        buffer_format(out, "new file mode %s\n", mode_of(&edit->after));
    else if (edit->after.kind == FILE_NONE)
        buffer_format(out, "deleted file mode %s\n", mode_of(&edit->before));
    else if (edit->before.executable != edit->after.executable)
        buffer_format(out, "old mode %s\nnew mode %s\n", mode_of(&edit->before),
                      mode_of(&edit->after));
}

static bool write_sha1(void *state, const void *bytes, size_t size, struct error *err) {
    (void)err;
    sha1_update(state, size, bytes);
    return true;
}

static bool add_blob_id(struct buffer *out, const struct edits *edits,
                        const struct file_version *version, struct error *err) {
    uint8_t id[SHA1_DIGEST_SIZE] = {0};
    if (version->kind != FILE_NONE) {
        char header[32];
        snprintf(header, sizeof header, "blob %" PRIu64, version->size);
        struct sha1_ctx state;
        sha1_init(&state);
        sha1_update(&state, strlen(header) + 1, (const uint8_t *)header);
        if (!slice_copy(edits_version_slice(edits, version), &(struct writer){write_sha1, &state},
                        err))
            return false;
        HASHING_DIGEST(sha1_digest, &state, sizeof id, id);
    }
    AUTO_FREE char *hex = hex_encode(id, sizeof id);
    buffer_add_text(out, hex);
    return true;
}

/* git checks these ids before it applies a binary patch, and `git apply -3` merges by them. */
static bool add_index_line(struct buffer *out, const struct edits *edits, const struct edit *edit,
                           struct error *err) {
    buffer_add_text(out, "index ");
    if (!add_blob_id(out, edits, &edit->before, err))
        return false;
    buffer_add_text(out, "..");
    if (!add_blob_id(out, edits, &edit->after, err))
        return false;
    if (edit->before.kind == edit->after.kind && edit->before.executable == edit->after.executable)
        buffer_format(out, " %s", mode_of(&edit->after));
    buffer_add_byte(out, '\n');
    return true;
}

static bool is_text(const struct buffer *bytes) {
    size_t lines = 0;
    for (size_t i = 0; i < bytes->size; i++)
        lines += bytes->data[i] == '\n';
    return lines <= LINES_MOST && strlen(buffer_text(bytes)) == bytes->size;
}

/* Sets *as_text to whether the edit is shown as lines. */
static bool load_texts(const struct edits *edits, const struct edit *edit, struct buffer *before,
                       struct buffer *after, bool *as_text, struct error *err) {
    struct writer to_before = writer_to_buffer(before);
    struct writer to_after = writer_to_buffer(after);
    bool small = LARGER(edit->before.size, edit->after.size) <= TEXT_MOST;
    if (small && !(edits_copy_version(edits, &edit->before, &to_before, err) &&
                   edits_copy_version(edits, &edit->after, &to_after, err)))
        return false;
    *as_text = small && is_text(before) && is_text(after);
    return true;
}

bool patch_hunks_of(const struct edits *edits, const struct edit *edit, struct buffer *out,
                    bool *as_text, struct error *err) {
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    struct writer to = writer_to_buffer(out);
    return load_texts(edits, edit, &before, &after, as_text, err) &&
           (!*as_text || patch_write_hunks(&before, &after, &to, err));
}

static bool write_body(const struct edits *edits, const struct edit *edit, const struct writer *to,
                       struct error *err) {
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    bool as_text = false;
    if (!load_texts(edits, edit, &before, &after, &as_text, err))
        return false;
    if (as_text) {
        AUTO_BUFFER struct buffer names = {0};
        add_name_line(&names, "--- ", "a/", edit->path, &edit->before);
        add_name_line(&names, "+++ ", "b/", edit->path, &edit->after);
        return writer_write(to, names.data, names.size, err) &&
               patch_write_hunks(&before, &after, to, err);
    }
    /* The second block serves only `git apply -R`, and is not worth a large file's size. */
    static const char title[] = "GIT binary patch\n";
    return writer_write(to, title, strlen(title), err) &&
           patch_write_literal(edits, &edit->after, to, err) &&
           (edit->before.size > TEXT_MOST || patch_write_literal(edits, &edit->before, to, err));
}

static bool write_edit(const struct edits *edits, const struct edit *edit, const struct writer *to,
                       struct error *err) {
    const struct file_version *before = &edit->before;
    const struct file_version *after = &edit->after;
    /* To git, a file that became a link, or the reverse, is deleted and then added. */
    if (before->kind != FILE_NONE && after->kind != FILE_NONE && before->kind != after->kind)
        return write_edit(edits, &(struct edit){.path = edit->path, .before = *before}, to, err) &&
               write_edit(edits, &(struct edit){.path = edit->path, .after = *after}, to, err);

    AUTO_BUFFER struct buffer head = {0};
    add_title(&head, edit);
    bool mode_only = memcmp(before->hash, after->hash, EDIT_HASH_BYTES) == 0;
    if ((!mode_only && !add_index_line(&head, edits, edit, err)) ||
        !writer_write(to, head.data, head.size, err))
        return false;
    return mode_only || before->size + after->size == 0 || write_body(edits, edit, to, err);
}

bool patch_write(const struct edits *edits, const struct writer *to, struct error *err) {
    AUTO_BATCHER struct batcher batcher = {.to = to};
    struct writer batched = batcher_writer(&batcher);
    for (size_t i = 0; i < edits->change_count; i++)
        if (!write_edit(edits, &edits->changes[i], &batched, err))
            return false;
    return batcher_flush(&batcher, err);
}
