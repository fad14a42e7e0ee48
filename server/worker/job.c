/* All of this runs in the worker's process. */
#include "server/worker/protocol_internal.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "sandbox/confine.h"
#include "server/git/git_folder.h"
#include "server/run/folders.h"
#include "server/worker/compact_jobs_internal.h"
#include "server/worker/port_mapping.h"
#include "server/worker/watching_internal.h"
#include "transfer/archive/archive_library.h"
#include "transfer/batcher.h"
#include "transfer/edits/export.h"
#include "transfer/edits/patch.h"
#include "transfer/git_library.h"
#include "transfer/workspace/copy/files.h"
#include "transfer/workspace/extract.h"
#include "transfer/workspace/rebuilds.h"
#include "transfer/workspace/snapshot.h"
#include "transfer/workspace/workspace.h"

struct work {
    struct subprocess server;
    struct job_head head;
    /* Each is NULL if the job has none. */
    const char *folder;
    const char *edits_path;
    const char *ignore_rules;
    const char *paths;
    const char *source;
    const char *donor;
    struct string_list quiet;
    struct workspace *workspace;
    struct copy_result copy;
};

static bool server_is_gone(struct error *err) {
    return error_set(err, ERROR_CANCELLED, "the server has given up");
}

static bool read_input(void *server, void *bytes, size_t capacity, size_t *got, struct error *err) {
    (void)err;
    *got = subprocess_read(server, bytes, capacity);
    return true;
}

static bool write_output(void *server, const void *bytes, size_t size, struct error *err) {
    return size == 0 || protocol_send_frame(server, bytes, size) || server_is_gone(err);
}

static bool send_result(const struct work *work, const struct job_result *result) {
    return protocol_send_frame(&work->server, "", 0) &&
           subprocess_write(&work->server, result, sizeof *result);
}

static bool writes_edits(enum job_kind kind) {
    return kind == JOB_COLLECT || kind == JOB_EXTRACT || kind == JOB_COMPACT || kind == JOB_EXPAND;
}

/* The workspace's folder is granted apart from its tree, so that the worker can't put a link where
 * the server or a jail would follow it. */
static bool confine(const struct work *work, struct error *err) {
    AUTO_FREE char *project = work->folder ? workspace_project_path(work->folder) : NULL;
    AUTO_FREE char *results = work->edits_path ? path_parent(work->edits_path) : NULL;
    AUTO_FREE char *home = work->head.kind == JOB_COPY ? path_join(work->folder, KEPT_HOME) : NULL;
    AUTO_FREE char *donated = work->donor ? workspace_project_path(work->donor) : NULL;
    struct grant grants[7];
    size_t count = 0;
    if (work->folder) {
        grants[count++] = (struct grant){work->folder, GRANT_FILES};
        grants[count++] = (struct grant){project, GRANT_TREE};
    }
    if (work->source)
        grants[count++] = (struct grant){work->source, GRANT_READ_TREE};
    if (home)
        grants[count++] = (struct grant){home, GRANT_TREE};
    /* Landlock allows no link by which a file would gain rights. */
    if (donated) {
        grants[count++] = (struct grant){work->donor, GRANT_READ_TREE};
        grants[count++] = (struct grant){donated, GRANT_TREE};
    }
    if (work->edits_path)
        grants[count++] = writes_edits(work->head.kind)
                              ? (struct grant){results, GRANT_FILES}
                              : (struct grant){work->edits_path, GRANT_READ_FILE};
    return confine_self(grants, count, job_memory_bytes(&work->head.limits), err) ||
           error_prefix(err, "the host's tree worker cannot confine itself");
}

static bool open_workspace(struct work *work, struct error *err) {
    workspace_close(STEAL(work->workspace));
    return workspace_open(work->folder, work->head.server_id, &work->workspace, err);
}

static bool unpack_input(struct work *work, struct error *err) {
    struct reader input = {read_input, &work->server};
    return open_workspace(work, err) &&
           (work->head.kind == JOB_FILL ? workspace_fill : workspace_update)(
               work->workspace, &input, &work->head.limits, err) &&
           workspace_save(work->workspace, err);
}

/* Writes the edits file again and again, until the server finds no secret in it. Nothing is saved
 * before that, so each pass starts from the same index. */
static bool write_until_clean(struct work *work, struct string_list *secret_paths,
                              bool (*write)(struct work *, const void *how, struct error *),
                              const void *how, struct error *err) {
    for (;;) {
        size_t known = secret_paths->count;
        if (!open_workspace(work, err) || !write(work, how, err))
            return false;
        if (!send_result(work, &(struct job_result){0}) ||
            !protocol_receive_list(&work->server, secret_paths))
            return server_is_gone(err);
        if (secret_paths->count == known)
            return true;
        string_list_sort(secret_paths);
        os_remove_file(work->edits_path);
    }
}

static bool write_changes(struct work *work, const void *options, struct error *err) {
    return workspace_collect(work->workspace, options, work->edits_path, err);
}

static bool report_listed(struct work *work, json_t *listed, struct error *err) {
    AUTO_BUFFER struct buffer report = {0};
    const char *path = NULL;
    json_t *is_quiet = NULL;
    json_object_foreach (listed, path, is_quiet) {
        buffer_add_byte(&report, json_is_true(is_quiet) ? LISTED_QUIET : LISTED_RESTLESS);
        buffer_add(&report, path, strlen(path) + 1);
    }
    return report.size >= REPORT_MOST_BYTES ||
           write_output(&work->server, report.data, report.size, err);
}

static bool collect(struct work *work, struct error *err) {
    AUTO_STRINGS struct string_list secret_paths = {0};
    AUTO_JSON json_t *rules = NULL;
    if (work->ignore_rules && !json_parse_object(work->ignore_rules, strlen(work->ignore_rules),
                                                 "ignore_rules", &rules, err))
        return false;
    AUTO_JSON json_t *listed = work->head.is_watched ? json_object() : NULL;
    struct collect_options options = {
        &work->head.limits,           &secret_paths, work->head.keep, rules,
        listed ? &work->quiet : NULL, listed};
    return write_until_clean(work, &secret_paths, write_changes, &options, err) &&
           (!work->head.keep || (workspace_trim(work->workspace, &work->head.limits, err) &&
                                 workspace_save(work->workspace, err))) &&
           report_listed(work, listed, err);
}

static struct string_list named_paths(const struct work *work) {
    AUTO_JSON json_t *asked = json_parse(work->paths, strlen(work->paths));
    struct string_list paths = {0};
    json_get_strings(asked, "paths", &paths);
    return paths;
}

static bool write_named(struct work *work, const void *secret_paths, struct error *err) {
    AUTO_STRINGS struct string_list paths = named_paths(work);
    const struct extract_spec spec = {work->workspace, &paths, secret_paths, &work->head.limits};
    return extract_files(&spec, work->edits_path, err);
}

static bool extract(struct work *work, struct error *err) {
    AUTO_STRINGS struct string_list secret_paths = {0};
    return write_until_clean(work, &secret_paths, write_named, &secret_paths, err);
}

static bool sign(struct work *work, struct error *err) {
    AUTO_STRINGS struct string_list paths = named_paths(work);
    return open_workspace(work, err) && workspace_check_whole(work->workspace, err) &&
           rebuilds_write_signatures(work->workspace, &paths,
                                     &(struct writer){write_output, &work->server}, err);
}

static bool export(struct work *work, struct error *err) {
    AUTO_EDITS struct edits *opened = NULL;
    if (work->edits_path && !edits_open(work->edits_path, &opened, err))
        return false;
    const struct edits *edits = opened ? opened : &edits_none;
    if (work->head.kind == JOB_COMPACT)
        compact_jobs_store(edits, work->edits_path);
    AUTO_BATCHER struct batcher batcher = {.to = &(struct writer){write_output, &work->server}};
    struct writer to = batcher_writer(&batcher);
    enum export_format format = work->head.kind == JOB_ZIP ? EXPORT_ZIP : EXPORT_TAR_GZ;
    bool is_archive = work->head.kind == JOB_ZIP || work->head.kind == JOB_TAR_GZ;
    return (is_archive ? export_write(edits, format, &to, err) : patch_write(edits, &to, err)) &&
           batcher_flush(&batcher, err);
}

static bool write_snapshot(struct work *work, struct error *err) {
    AUTO_FREE char *unapplied = path_join(work->folder, GIT_UNAPPLIED);
    return open_workspace(work, err) &&
           snapshot_write(work->workspace, unapplied, &(struct writer){write_output, &work->server},
                          err);
}

static bool copy(struct work *work, struct error *err) {
    const struct job_head *head = &work->head;
    const struct copy_spec spec = {work->source, work->donor, head->source_is_idle, head->reflinks,
                                   &head->limits};
    AUTO_FREE char *home = path_join(work->folder, KEPT_HOME);
    return open_workspace(work, err) && workspace_copy(work->workspace, &spec, &work->copy, err) &&
           workspace_save(work->workspace, err) &&
           (!file_exists(home) ||
            folder_copy(work->source, work->folder, KEPT_HOME, &head->limits, err));
}

static bool perform(struct work *work, struct error *err) {
    if (work->head.kind == JOB_MAP_PORT)
        return port_mapping_serve(&(struct reader){read_input, &work->server},
                                  &(struct writer){write_output, &work->server}, err);
    if (!confine(work, err))
        return false;
    switch (work->head.kind) {
    case JOB_TRY:
        return true;
    case JOB_CHECK:
        return open_workspace(work, err) && workspace_check_whole(work->workspace, err);
    case JOB_FILL:
    case JOB_UPDATE:
        return unpack_input(work, err);
    case JOB_COLLECT:
        return collect(work, err);
    case JOB_EXTRACT:
        return extract(work, err);
    case JOB_SNAPSHOT:
        return write_snapshot(work, err);
    case JOB_SIGN:
        return sign(work, err);
    case JOB_EXPAND:
        return compact_jobs_expand(work->source, work->edits_path, err);
    case JOB_COPY:
        return copy(work, err);
    case JOB_UNSHARE:
        return open_workspace(work, err) &&
               workspace_unshare(work->workspace, &work->head.limits, err);
    case JOB_COPY_TREE:
        return folder_copy(work->source, work->folder, WORKSPACE_TREE, &work->head.limits, err);
    default:
        return export(work, err);
    }
}

static bool receive_job(struct work *work, struct string_list *paths, struct error *err) {
    if (!protocol_receive(&work->server, &work->head, sizeof work->head))
        return server_is_gone(err);
    if (!text_equal(work->head.version, PROTOCOL_VERSION))
        return error_set(err, ERROR_SYSTEM,
                         "guestroom was upgraded while it ran; the host should start it again");
    if (!protocol_receive_list(&work->server, paths) ||
        (work->head.is_watched && !protocol_receive_list(&work->server, &work->quiet)))
        return server_is_gone(err);
    work->folder = *paths->items[0] ? paths->items[0] : NULL;
    work->edits_path = *paths->items[1] ? paths->items[1] : NULL;
    work->ignore_rules = *paths->items[2] ? paths->items[2] : NULL;
    work->paths = paths->items[3];
    work->source = *paths->items[4] ? paths->items[4] : NULL;
    work->donor = *paths->items[5] ? paths->items[5] : NULL;
    return true;
}

void job_serve(void) {
    /* Each of these reads files that a confined process can't. */
    git_library_start();
    archive_library_start();
    os_cpu_count();
    json_object_seed(0);
    confine_prepare();

    struct work work = {.server = subprocess_accept()};
    struct string_list paths = {0};
    struct job_result result = {0};
    struct error err;
    if (!receive_job(&work, &paths, &err) || !perform(&work, &err))
        result.failure = err;
    else if (work.workspace)
        result.disk_bytes = workspace_disk_bytes(work.workspace);
    result.copy = work.copy;
    _Exit(send_result(&work, &result) ? EXIT_SUCCESS : EXIT_FAILURE);
}
