#include "client/run/local_links.h"

#include "base/text.h"
#include "client/file_version.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/link_target.h"

struct restorer {
    const struct project *project;
    const char *host_top;
    const struct edits *edits;
    struct cursor *cursor;
};

static char *read_own_link(const struct restorer *restorer, const char *path) {
    struct error ignored;
    const struct dir *parent =
        entry_path_check(path, "linux", &ignored) ? cursor_parent(restorer->cursor, path) : NULL;
    return parent ? dir_read_link(parent, path_name(path)) : NULL;
}

/* NULL if the version stays as it is. Where it is the project's own link as that was sent, it gets
 * that link's spelling back, or apply would take it for a change of the user's. */
static char *local_target(const struct restorer *restorer, const char *path,
                          const struct file_version *version) {
    AUTO_BUFFER struct buffer target = {0};
    struct error ignored;
    if (version->kind != FILE_LINK || version->size > ENTRY_PATH_MOST ||
        !file_version_load(restorer->edits, version, &target, &ignored) ||
        strlen(buffer_text(&target)) != target.size)
        return NULL;
    const char *on_host = buffer_text(&target);
    AUTO_FREE char *own = read_own_link(restorer, path);
    if (text_equal(own, on_host))
        return NULL;
    AUTO_FREE char *relative =
        restorer->host_top ? link_target_relative(restorer->host_top, path, on_host) : NULL;
    AUTO_FREE char *as_sent =
        own ? link_target_relative_here(restorer->project->root, path, own) : NULL;
    return text_equal(as_sent, relative ? relative : on_host) ? STEAL(own) : STEAL(relative);
}

static bool any_differs(const struct restorer *restorer) {
    for (size_t i = 0; i < restorer->edits->change_count; i++) {
        const struct edit *edit = &restorer->edits->changes[i];
        AUTO_FREE char *before = local_target(restorer, edit->path, &edit->before);
        AUTO_FREE char *after = local_target(restorer, edit->path, &edit->after);
        if (before || after)
            return true;
    }
    return false;
}

static bool store(const struct restorer *restorer, const char *path,
                  const struct file_version *version, struct edits_writer *writer,
                  struct file_version *out, struct error *err) {
    AUTO_FREE char *target = local_target(restorer, path, version);
    if (!target)
        return file_version_copy(restorer->edits, version, writer, out, err);
    struct span unread = {target, strlen(target)};
    struct reader bytes = reader_from_span(&unread);
    *out = *version;
    return edits_writer_store(writer, &bytes, out, err);
}

static bool rewrite(const struct restorer *restorer, struct edits_writer *writer,
                    struct error *err) {
    const struct edits *edits = restorer->edits;
    for (size_t i = 0; i < edits->change_count; i++) {
        const struct edit *edit = &edits->changes[i];
        struct file_version before;
        struct file_version after;
        if (!store(restorer, edit->path, &edit->before, writer, &before, err) ||
            !store(restorer, edit->path, &edit->after, writer, &after, err))
            return false;
        if (before.kind != FILE_LINK || !file_version_equal(&before, &after))
            edits_writer_add(writer, edit->path, &before, &after);
    }
    for (size_t i = 0; i < edits->omitted_count; i++)
        edits_writer_omit(writer, edits->omitted[i].path, edits->omitted[i].reason);
    return true;
}

bool local_links_restore(const struct project *project, const char *host_top, const char *name,
                         struct edits **edits, struct error *err) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    const struct restorer restorer = {project, host_top, *edits, cursor};
    if (!any_differs(&restorer))
        return true;
    AUTO_FREE char *path = project_edits_path(project, name);
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    if (!edits_writer_open(path, &writer, err) || !rewrite(&restorer, writer, err))
        return false;
    /* Windows replaces no file that is open. */
    edits_release(edits);
    return edits_writer_finish(writer, err) && edits_open(path, edits, err);
}
