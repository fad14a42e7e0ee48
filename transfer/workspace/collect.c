/* Turns what a scan found into an edits file, and brings the catalog up to the tree. */
#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/content.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/entry_path.h"
#include "transfer/workspace/moves.h"

struct collector {
    struct workspace *workspace;
    const struct collect_options *options;
    struct cursor *cursor;
    struct edits_writer *edits;
    struct omissions *omissions;
};

static uint64_t bytes_to_return(const struct finding *found) {
    bool counts = found->reason == OMIT_NOT && found->stamp.kind != FILE_FOLDER;
    return counts && !found->same_bytes ? found->stamp.size : 0;
}

static int compare_sizes(const void *a, const void *b) {
    return (bytes_to_return(a) > bytes_to_return(b)) - (bytes_to_return(a) < bytes_to_return(b));
}

/* A finding starts with its path. */
static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_findings(struct scan *scan, int (*compare)(const void *, const void *)) {
    if (scan->count > 0)
        qsort(scan->findings, scan->count, sizeof *scan->findings, compare);
}

/* The largest go first, so that as many files as possible come back. */
static void omit_what_does_not_fit(const struct collector *collector, struct scan *scan) {
    /* Once in the pack and once in the edits, beside the old bytes, with some to spare. */
    enum { COPIES = 4 };
    uint64_t free_bytes = 0;
    if (!os_free_disk_bytes(collector->workspace->folder, &free_bytes))
        free_bytes = UINT64_MAX;
    sort_findings(scan, compare_sizes);
    uint64_t total = 0;
    for (size_t i = 0; i < scan->count; i++) {
        struct finding *found = &scan->findings[i];
        uint64_t with_it = total + bytes_to_return(found);
        if (limit_exceeded(collector->options->limits->unpacked_bytes, with_it))
            found->reason = OMIT_TOO_LARGE;
        else if (with_it > free_bytes / COPIES)
            found->reason = OMIT_NO_ROOM;
        else
            total = with_it;
    }
}

/* A record with no bytes, or none, gives an empty version. */
static bool store_version(const struct collector *collector, const struct record *record,
                          struct file_version *out, struct error *err) {
    *out = (struct file_version){0};
    if (!record_has_bytes(record))
        return true;
    *out = (struct file_version){.kind = record->kind, .executable = record->executable};
    struct slice bytes = workspace_bytes_of(collector->workspace, record);
    struct reader from = slice_reader(&bytes);
    if (!edits_writer_store(collector->edits, &from, out, err))
        return false;
    return bytes.size == 0 ||
           error_set(err, ERROR_CORRUPT_STATE,
                     "the workspace's pack is cut short; upload the project again");
}

static bool collect_deletions(const struct collector *collector, const struct scan *scan,
                              struct error *err) {
    struct catalog *catalog = &collector->workspace->catalog;
    /* Backwards, a folder comes after all that is in it. */
    for (size_t i = catalog->count - 1; i > 0; i--) {
        struct record *record = &catalog->records[i];
        if (scan->present[i])
            continue;
        const char *path = catalog_path(catalog, record);
        struct file_version before;
        if (record_has_bytes(record) && entry_path_is_git(path)) {
            omissions_add(collector->omissions, path, entry_path_git_length(path), OMIT_GIT);
        } else if (record_has_bytes(record) && scan->held[i]) {
            omissions_add(collector->omissions, path, strlen(path), OMIT_MOVED);
        } else if (record_has_bytes(record)) {
            if (!store_version(collector, record, &before, err))
                return false;
            edits_writer_add(collector->edits, path, &before, &(struct file_version){0});
        }
        catalog_drop(catalog, record);
    }
    return true;
}

/* All else reads the copy, so the pack and the result agree whatever becomes of the file. */
static bool copy_to_pack(const struct collector *collector, struct finding *found,
                         struct slice *out, struct error *err) {
    const struct dir *parent = cursor_parent(collector->cursor, found->path);
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    if (!parent || !content_open(parent, path_name(found->path), found->stamp.kind,
                                 found->stamp.size, &content)) {
        found->reason = OMIT_UNREADABLE;
        return true;
    }
    struct appender *pack = &collector->workspace->pack;
    return appender_add(pack, &content.reader, UINT64_MAX, out, err) && appender_flush(pack, err);
}

/* Settles what is omitted, before anything is written. */
static void choose_omissions(const struct collector *collector, const struct dir *top,
                             struct scan *scan) {
    enum { ROUNDS_MOST = 16 };
    const struct string_list *secrets = collector->options->secret_paths;
    bool has_secrets = secrets && secrets->count > 0;
    for (size_t i = 0; has_secrets && i < scan->count; i++)
        if (bsearch(&scan->findings[i], secrets->items, secrets->count, sizeof *secrets->items,
                    compare_paths))
            scan->findings[i].reason = OMIT_SECRET;
    for (int round = 0; round < ROUNDS_MOST; round++) {
        omit_what_does_not_fit(collector, scan);
        sort_findings(scan, compare_paths);
        /* The pass that leaves secrets out must not bring in further copies of them. */
        if (!moves_protect(collector->workspace, top, !has_secrets, scan))
            return;
    }
    omit_what_does_not_fit(collector, scan);
    moves_hold_all(collector->workspace, scan);
}

/* The peer gets the folders above each file that it gets. */
static void release_folders(const struct catalog *catalog, const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        catalog_find(catalog, path, (size_t)(slash - path))->withheld = false;
}

static void withhold(const struct collector *collector, const struct finding *found) {
    struct catalog *catalog = &collector->workspace->catalog;
    if (found->reason != found->named_before &&
        (found->stamp.kind != FILE_FOLDER || found->reason == OMIT_TOO_DEEP)) {
        AUTO_FREE char *name =
            text_format("%s%s", found->path, found->stamp.kind == FILE_FOLDER ? "/" : "");
        omissions_add(collector->omissions, name, found->named_length, found->reason);
    }
    if (found->known != 0 && !entry_path_is_git(found->path)) {
        catalog->records[found->known].diverged = true;
        catalog->records[found->known].shared = false;
        catalog->records[found->known].disk_kb = (uint32_t)(found->stamp.disk_bytes / 1024);
    } else if (found->reason != OMIT_TOO_DEEP) {
        struct record *record = catalog_put(catalog, found->path, found->stamp.kind);
        record_set_stamp(record, &found->stamp);
        record->size = found->stamp.size;
        record->withheld = true;
        record->omitted_for = (uint8_t)found->reason;
    }
}

static bool collect_finding(const struct collector *collector, struct finding *found,
                            struct error *err) {
    struct workspace *workspace = collector->workspace;
    const struct record old = workspace->catalog.records[found->known];
    struct slice bytes = workspace_bytes_of(workspace, &old);
    if (found->reason == OMIT_NOT && found->stamp.kind != FILE_FOLDER && !found->same_bytes &&
        !copy_to_pack(collector, found, &bytes, err))
        return false;
    if (found->reason != OMIT_NOT) {
        withhold(collector, found);
        return true;
    }
    struct record *record = catalog_put(&workspace->catalog, found->path, found->stamp.kind);
    if (record->kind == FILE_FOLDER)
        return true;
    release_folders(&workspace->catalog, found->path);
    record_set_stamp(record, &found->stamp);
    record->offset = bytes.offset;
    record->size = bytes.size;
    record->in_base = found->same_bytes && old.in_base;
    record->executable = found->executable;

    struct file_version before;
    if (!store_version(collector, &old, &before, err))
        return false;
    struct file_version after = before;
    after.executable = found->executable;
    if (!found->same_bytes && !store_version(collector, record, &after, err))
        return false;
    edits_writer_add(collector->edits, found->path, &before, &after);
    return true;
}

static bool collect_findings(const struct collector *collector, struct scan *scan,
                             struct error *err) {
    for (size_t i = 0; i < scan->overflows.count; i++) {
        const char *overflow = scan->overflows.items[i];
        AUTO_FREE char *name = text_format("%s/", *overflow ? overflow : ".");
        omissions_add(collector->omissions, name, strlen(name), OMIT_TOO_MANY);
    }
    for (size_t i = 0; i < scan->unread_rules.count; i++) {
        const char *file = scan->unread_rules.items[i];
        omissions_add(collector->omissions, file, strlen(file), OMIT_RULES);
    }
    /* In this order a folder is recorded before what is in it. */
    sort_findings(scan, compare_paths);
    for (size_t i = 0; i < scan->count; i++) {
        if (!collect_finding(collector, &scan->findings[i], err))
            return false;
        free(STEAL(scan->findings[i].path));
    }
    return true;
}

bool workspace_collect(struct workspace *workspace, const struct collect_options *options,
                       const char *edits_path, struct error *err) {
    if (!workspace_check_whole(workspace, err))
        return false;
    workspace->whole = false;
    AUTO_DIR struct dir *top = NULL;
    AUTO(scan_free) struct scan scan = {0};
    AUTO_EDITS_WRITER struct edits_writer *edits = NULL;
    if (!workspace_open_tree(workspace, &top, err) ||
        !scan_workspace(workspace, top, options, &scan, err) ||
        !edits_writer_open(edits_path, &edits, err))
        return false;
    workspace->unlisted_bytes = scan.overflow_disk_bytes;

    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    AUTO(omissions_free) struct omissions omissions = {0};
    struct collector collector = {workspace, options, cursor, edits, &omissions};
    choose_omissions(&collector, top, &scan);
    if (!collect_deletions(&collector, &scan, err) || !collect_findings(&collector, &scan, err))
        return false;
    omissions_write(&omissions, options->limits, edits);
    return edits_writer_finish(edits, err) && workspace_end_change(workspace, err);
}
