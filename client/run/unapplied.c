#include "client/run/unapplied.h"

#include "base/utf8.h"
#include "client/file_version.h"

bool unapplied_is_in(const struct edits *unapplied, const struct mirror *mirror) {
    for (size_t i = 0; i < unapplied->change_count; i++) {
        const struct file_version *version = &unapplied->changes[i].after;
        const struct mirror_entry *entry = mirror_find(mirror, unapplied->changes[i].path);
        struct fingerprint wanted;
        struct error ignored;
        /* Where a later change was omitted, the host still counts from this version. */
        bool omitted = entry && entry->kind == FILE_SPECIAL && version->kind != FILE_NONE;
        if (!omitted && (entry ? entry->kind : FILE_NONE) != version->kind)
            return false;
        if (!omitted && version->kind == FILE_REGULAR && entry->executable != version->executable)
            return false;
        if (entry && version->kind != FILE_NONE &&
            !(file_version_fingerprint(unapplied, version, &wanted, &ignored) &&
              fingerprint_equal(wanted, entry->fingerprint)))
            return false;
    }
    return mirror->version != 0;
}

bool unapplied_put_in(const struct edits *unapplied, struct mirror *mirror, struct error *err) {
    for (size_t i = 0; i < unapplied->change_count; i++) {
        const struct file_version *version = &unapplied->changes[i].after;
        struct mirror_entry *entry = mirror_put(mirror, unapplied->changes[i].path);
        mirror_entry_reset(entry, version->kind);
        entry->size = version->size;
        entry->executable = version->executable;
        if (version->kind != FILE_SPECIAL &&
            !file_version_fingerprint(unapplied, version, &entry->fingerprint, err))
            return false;
    }
    return true;
}

bool unapplied_covers(const struct edits *unapplied, const char *path) {
    if (!unapplied || unapplied->change_count == 0)
        return false;
    struct edit_range below = edits_below(unapplied, path);
    return edits_lookup(unapplied, path) || edits_put_file_above(unapplied, path) ||
           below.first < below.end;
}

void unapplied_notify_unseen(const struct project *project, const struct edits *unapplied) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    for (size_t i = 0; i < unapplied->change_count; i++) {
        const struct edit *edit = &unapplied->changes[i];
        if (file_version_is_in_project(unapplied, &edit->before, cursor, edit->path) ||
            file_version_is_in_project(unapplied, &edit->after, cursor, edit->path))
            continue;
        AUTO_FREE char *name = utf8_printable(edit->path, UTF8_ONE_LINE);
        project_notify(project,
                       "the agent goes on from its own unapplied %s and does not see your changes "
                       "to it; apply will merge them",
                       name);
    }
}

/* A version, and the edits file that holds its bytes. */
struct held_version {
    const struct edits *edits;
    const struct file_version *version;
};

static bool add(struct edits_writer *writer, const char *path, struct held_version from,
                struct held_version to, struct error *err) {
    struct file_version before;
    struct file_version after;
    if (file_version_equal(from.version, to.version) &&
        from.version->executable == to.version->executable)
        return true;
    if (!file_version_copy(from.edits, from.version, writer, &before, err) ||
        !file_version_copy(to.edits, to.version, writer, &after, err))
        return false;
    edits_writer_add(writer, path, &before, &after);
    return true;
}

static bool add_earlier(struct edits_writer *writer, struct cursor *project,
                        const struct edits *earlier, const struct edit *first,
                        const struct edits *later, struct error *err) {
    const struct edit *second = edits_lookup(later, first->path);
    struct held_version from = {earlier, &first->before};
    struct held_version to = {earlier, &first->after};
    /* The user may have brought the first edit in by other means, such as `git apply`. */
    if (!file_version_equal(from.version, to.version) &&
        file_version_is_in_project(earlier, to.version, project, first->path))
        from = to;
    if (second)
        to = (struct held_version){later, &second->after};
    return add(writer, first->path, from, to, err);
}

bool unapplied_join(const struct project *project, const struct edits *earlier,
                    const struct edits *later, const char *path, struct error *err) {
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    if (!edits_writer_open(path, &writer, err))
        return false;
    for (size_t i = 0; i < earlier->change_count; i++)
        if (!add_earlier(writer, cursor, earlier, &earlier->changes[i], later, err))
            return false;
    for (size_t i = 0; i < later->change_count; i++) {
        const struct edit *edit = &later->changes[i];
        if (!edits_lookup(earlier, edit->path) &&
            !add(writer, edit->path, (struct held_version){later, &edit->before},
                 (struct held_version){later, &edit->after}, err))
            return false;
    }
    for (size_t i = 0; i < later->omitted_count; i++)
        edits_writer_omit(writer, later->omitted[i].path, later->omitted[i].reason);
    return edits_writer_finish(writer, err);
}
