#include "client/delta/download.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "client/file_version.h"
#include "client/remote/download_file.h"
#include "transfer/edits/compact.h"
#include "transfer/tree/entry_path.h"

bool download_unless_carried(const struct remote *remote, const char *route, const json_t *carried,
                             const char *file, struct error *err) {
    AUTO_BUFFER struct buffer bytes = {0};
    if (!json_is_string(carried) || !base64_decode(json_string_value(carried), &bytes))
        return download_file(remote, (struct call){.method = "GET", .path = route}, file, err);
    AUTO_CLOSE int fd = os_open(file, OPEN_TRUNCATE);
    return (fd >= 0 && os_write(fd, bytes.data, bytes.size)) ||
           error_system(err, "cannot write %s", file);
}

/* Where this machine may have the files as a run found them. */
struct originals {
    struct cursor *project;
    /* Only files that were sent are read, or a host could test its guesses at the others. */
    struct mirror mirror;
    /* Unapplied edits that the run went on from, or NULL. */
    struct edits *earlier;
    int last_opened;
};

static void originals_free(struct originals *originals) {
    cursor_release(&originals->project);
    mirror_clear(&originals->mirror);
    edits_release(&originals->earlier);
    cleanup_close(&originals->last_opened);
}

static bool find_original(void *context, const char *path, const struct file_version *version,
                          struct slice *out) {
    struct originals *originals = context;
    const struct edit *earlier = edits_lookup(originals->earlier, path);
    if (earlier && file_version_equal(&earlier->after, version)) {
        *out = edits_version_slice(originals->earlier, &earlier->after);
        return true;
    }
    const struct mirror_entry *sent = mirror_find(&originals->mirror, path);
    struct error unsafe;
    if (!sent || !sent->shared || !entry_path_check(path, "linux", &unsafe))
        return false;
    cleanup_close(&originals->last_opened);
    originals->last_opened = cursor_open_file(originals->project, path);
    *out = (struct slice){originals->last_opened, 0, version->size};
    return out->fd >= 0;
}

static bool expand_from_project(const struct project *project, const struct run_record *run,
                                struct compact_sources sources, const char *file,
                                struct error *err) {
    AUTO(originals_free) struct originals originals = {cursor_new(project->top), .last_opened = -1};
    const struct run_record *base = history_with_id(&project->history, run->builds_on);
    if (!project_load_mirror(project, run->slot, &originals.mirror, err))
        return false;
    /* Another command may have just replaced them, which costs only a download. */
    if (base && base->edits && !project_open_edits(project, base->edits, &originals.earlier, err))
        originals.earlier = NULL;
    sources.find = find_original;
    sources.context = &originals;
    return compact_expand(&sources, file, err);
}

/* One of the forms of a run's edits, in a file that goes when it is freed. */
struct form {
    char *path;
    int fd;
};

static void form_free(struct form *form) {
    cleanup_close(&form->fd);
    if (form->path)
        os_remove_file(form->path);
    free(form->path);
}

static bool download_form(const struct remote *remote, const struct run_record *run,
                          const char *name, const json_t *carried, struct form *out,
                          struct error *err) {
    AUTO_FREE char *route = text_format("/v1/runs/%s/edits?form=%s", run->id, name);
    out->path = project_new_draft_path(remote->project);
    if (!download_unless_carried(remote, route, carried, out->path, err))
        return false;
    out->fd = os_open(out->path, OPEN_READ);
    return out->fd >= 0 || error_system(err, "cannot read %s", out->path);
}

static bool expand(const struct remote *remote, const struct run_record *run, int compact,
                   const char *file, struct error *err) {
    struct compact_sources sources = {.compact = compact, .originals = -1};
    if (!download_room(remote->project, &sources.most_bytes, err))
        return false;
    if (expand_from_project(remote->project, run, sources, file, err))
        return true;
    AUTO(form_free) struct form originals = {.fd = -1};
    if (err->code != ERROR_DELTA_MISMATCH ||
        !download_form(remote, run, "originals", NULL, &originals, err))
        return false;
    sources.originals = originals.fd;
    return compact_expand(&sources, file, err);
}

/* A host answers with plain edits if they are small, or if it knows no other form. */
bool download_edits(const struct remote *remote, const struct run_record *run,
                    const json_t *carried, const char *file, struct error *err) {
    AUTO(form_free) struct form answer = {.fd = -1};
    if (!download_form(remote, run, "compact", carried, &answer, err))
        return false;
    if (compact_is_marked(answer.fd))
        return expand(remote, run, answer.fd, file, err);
    close(steal_fd(&answer.fd));
    return os_rename(answer.path, file) || error_system(err, "cannot store the edits");
}
