#include "transfer/edits/secret_search.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/edits/edits_internal.h"

static bool secrets_in(const struct string_list *secrets, const char *bytes, size_t size) {
    for (size_t i = 0; i < secrets->count; i++) {
        const char *secret = secrets->items[i];
        if (*secret && text_find_bytes(bytes, size, secret, strlen(secret)))
            return true;
    }
    return false;
}

bool secret_search_stream(const struct string_list *secrets, const struct reader *from, bool *found,
                          struct error *err) {
    enum { BLOCK = 64 * 1024 };
    size_t longest = 0;
    for (size_t i = 0; i < secrets->count; i++)
        longest = LARGER(longest, strlen(secrets->items[i]));

    /* It keeps the end of the last block, where a secret may have begun. */
    AUTO_BUFFER struct buffer window = {0};
    *found = false;
    for (size_t got = longest; got > 0 && !*found;) {
        if (!reader_read(from, buffer_reserve(&window, BLOCK), BLOCK, &got, err))
            return false;
        buffer_resize(&window, window.size + got);
        *found = secrets_in(secrets, window.data, window.size);
        buffer_drop_front(&window, window.size - SMALLER(window.size, longest - 1));
    }
    return true;
}

bool secret_search(const struct string_list *secrets, const char *edits_path,
                   struct string_list *found, struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!edits_open(edits_path, &edits, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        /* The peer has these bytes already. */
        if (edit->after.kind == FILE_NONE ||
            memcmp(edit->before.hash, edit->after.hash, EDIT_HASH_BYTES) == 0)
            continue;
        struct slice bytes = edits_version_slice(edits, &edit->after);
        struct reader from = slice_reader(&bytes);
        bool has_secret = secrets_in(secrets, edit->path, strlen(edit->path));
        if (!has_secret && !secret_search_stream(secrets, &from, &has_secret, err))
            return false;
        if (has_secret)
            string_list_add(found, edit->path);
    }
    return true;
}

static bool mask(const struct string_list *secrets, const char *name, int fd, uint64_t offset) {
    AUTO_FREE char *masked = text_copy(name);
    for (size_t i = 0; i < secrets->count; i++) {
        const char *secret = secrets->items[i];
        for (const char *at = name; *secret && (at = strstr(at, secret)); at++)
            memset(masked + (at - name), '*', strlen(secret));
    }
    return text_equal(masked, name) || os_write_at(fd, masked, strlen(masked), offset);
}

bool secret_mask_names(const struct string_list *secrets, const char *edits_path,
                       struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!edits_open(edits_path, &edits, err))
        return false;
    AUTO_CLOSE int fd = os_open(edits_path, OPEN_UPDATE);
    struct file_stamp file = {0};
    bool masked = fd >= 0 && os_stat_fd(fd, &file);
    /* The omissions end the file. */
    uint64_t offset = file.size;
    for (size_t i = edits->omitted_count; masked && i-- > 0;) {
        const struct omission *omission = &edits->omitted[i];
        offset -= strlen(omission->path) + EDITS_LENGTH_BYTES + strlen(omission->reason);
        masked = mask(secrets, omission->path, fd, offset);
        offset -= EDITS_LENGTH_BYTES;
    }
    return masked || error_system(err, "cannot write %s", edits_path);
}
