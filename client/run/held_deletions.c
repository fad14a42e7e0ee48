#include "client/run/held_deletions.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/file_version.h"

static int compare_hashes(const void *a, const void *b) {
    return memcmp(a, b, EDIT_HASH_BYTES);
}

/* `arriving` holds the sorted hashes of what the edits leave. */
static bool may_have_moved(const struct edit *edit, const struct buffer *arriving) {
    return edit->before.kind == FILE_REGULAR && edit->before.size > 0 &&
           edit->after.kind != FILE_REGULAR &&
           !bsearch(edit->before.hash, arriving->data, arriving->size / EDIT_HASH_BYTES,
                    EDIT_HASH_BYTES, compare_hashes);
}

static bool write_without(const struct edits *edits, const struct buffer *arriving,
                          const char *path, struct error *err) {
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    if (!edits_writer_open(path, &writer, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        struct file_version before;
        struct file_version after;
        if (may_have_moved(edit, arriving))
            edits_writer_omit(writer, edit->path,
                              "kept as you have it: the run deleted it, and this host is too old "
                              "to tell whether it moved to a path that is omitted");
        else if (file_version_copy(edits, &edit->before, writer, &before, err) &&
                 file_version_copy(edits, &edit->after, writer, &after, err))
            edits_writer_add(writer, edit->path, &before, &after);
        else
            return false;
    }
    for (size_t i = 0; i < edits->omitted_count; i++)
        edits_writer_omit(writer, edits->omitted[i].path, edits->omitted[i].reason);
    return edits_writer_finish(writer, err);
}

bool held_deletions_take_out(const struct project *project, char **name, struct edits **edits,
                             struct error *err) {
    const struct edits *given = *edits;
    if (given->omitted_count == 0 || given->change_count == 0)
        return true;

    AUTO_BUFFER struct buffer arriving = {0};
    for (size_t i = 0; i < given->change_count; i++)
        buffer_add(&arriving, given->changes[i].after.hash, EDIT_HASH_BYTES);
    qsort(arriving.data, given->change_count, EDIT_HASH_BYTES, compare_hashes);
    bool any = false;
    for (size_t i = 0; !any && i < given->change_count; i++)
        any = may_have_moved(&given->changes[i], &arriving);
    if (!any)
        return true;

    AUTO_FREE char *path = project_new_edits_path(project);
    if (!write_without(given, &arriving, path, err))
        return false;
    edits_release(edits);
    text_replace(name, path_name(path));
    return edits_open(path, edits, err);
}
