#include "transfer/workspace/scan.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/fingerprint.h"
#include "transfer/workspace/compare.h"
#include "transfer/workspace/overflow.h"

struct scanner {
    struct workspace *workspace;
    const struct collect_options *options;
    struct scan *scan;

    /* Guards the rest, and the scan's findings and sums. */
    pthread_mutex_t lock;
    size_t capacity;
    uint64_t new_entries, path_bytes, overflow_folders;
    bool overflowed;
};

/* From the pack: the agent has no say in what is ignored. */
static struct ignore *rules_as_uploaded(void *context, const struct dir *folder, const char *path,
                                        struct ignore *outer) {
    (void)folder;
    const struct workspace *workspace = ((const struct scanner *)context)->workspace;
    AUTO_FREE char *name = path_join(path, ".gitignore");
    const struct record *file = catalog_find(&workspace->catalog, name, strlen(name));
    AUTO_BUFFER struct buffer text = {0};
    struct error unreadable;
    if (!file || file->kind != FILE_REGULAR || file->withheld || file->size > IGNORE_FILE_MOST ||
        !slice_load(workspace_bytes_of(workspace, file), &text, &unreadable))
        return ignore_share(outer);
    return ignore_parse(outer, path, text.data, text.size);
}

/* The peer is told of no mode but the executable bit, so this changes no result. */
static void unlock(struct walk_entry *entry) {
    struct file_stamp *stamp = &entry->stamp;
    uint32_t needed = stamp->kind == FILE_FOLDER ? 0700 : stamp->kind == FILE_REGULAR ? 0400 : 0;
    struct file_stamp unlocked;
    if ((stamp->mode & needed) != needed &&
        dir_set_mode(entry->parent, entry->name, stamp->mode | needed) &&
        dir_stat(entry->parent, entry->name, &unlocked))
        *stamp = unlocked;
}

static bool is_untouched(const struct workspace *workspace, const struct record *record,
                         const struct file_stamp *stamp) {
    return record->kind == FILE_FOLDER ||
           (record_has_stamp(record, stamp) && !record->diverged &&
            (record->withheld || record->ctime_ns < workspace->verified_ns));
}

static enum walk_step add_finding(struct scanner *scanner, const char *path, struct finding found,
                                  struct error *err) {
    struct scan *scan = scanner->scan;
    found.path = text_copy(path);
    LOCK_SCOPE(&scanner->lock);
    scan->findings =
        memory_make_room(scan->findings, scan->count, &scanner->capacity, sizeof found);
    scan->findings[scan->count++] = found;
    if (found.known != 0)
        return WALK_ON;
    scanner->path_bytes += strlen(path);
    if (limit_exceeded(scanner->options->limits->entries, ++scanner->new_entries) ||
        scanner->path_bytes > CATALOG_PATHS_MOST) {
        scanner->overflowed = true;
        error_format(err, ERROR_TOO_LARGE, "the run made too many files");
        return WALK_FAIL;
    }
    return found.reason == OMIT_TOO_DEEP ? WALK_PRUNE : WALK_ON;
}

static void judge(const struct scanner *scanner, const struct walk_entry *entry,
                  struct finding *found) {
    size_t git_length = entry_path_git_length(entry->path);
    found->named_length = git_length > 0 ? git_length : strlen(entry->path);
    /* git refuses a whole patch that makes this one. */
    bool linked_modules =
        entry->stamp.kind == FILE_LINK && text_equal_any_case(entry->name, ".gitmodules");
    if (git_length > 0 || linked_modules) {
        found->reason = OMIT_GIT;
    } else if (found->known == 0 && walk_is_ignored(entry)) {
        found->reason = OMIT_IGNORED;
        if (entry->in_ignored_folder)
            found->named_length = overflow_new_folder_length(&scanner->workspace->catalog,
                                                             entry->path, entry->ignored_length);
    } else if (entry->stamp.kind == FILE_SPECIAL) {
        found->reason = OMIT_SPECIAL;
    }
}

static enum walk_step visit_known(struct scanner *scanner, const struct walk_entry *entry,
                                  struct record *record, struct error *err) {
    bool executable = stamp_is_executable(&entry->stamp);
    bool bit_as_made = record->kind == entry->stamp.kind && record->kind == FILE_REGULAR &&
                       executable == ((record->mode & 0100) != 0);
    struct finding found = {.stamp = entry->stamp,
                            .known = (uint32_t)(record - scanner->workspace->catalog.records),
                            .same_bytes = compare_bytes(scanner->workspace, record, entry),
                            .executable = bit_as_made ? record->executable : executable};
    if (found.same_bytes && found.executable == record->executable) {
        record_set_stamp(record, &entry->stamp);
        record->diverged = false;
        return WALK_ON;
    }
    judge(scanner, entry, &found);
    return add_finding(scanner, entry->path, found, err);
}

static bool is_in_overflow(const struct scan *scan, const char *path) {
    for (size_t i = 0; i < scan->overflows.count; i++)
        if (entry_path_is_within(path, scan->overflows.items[i]))
            return true;
    return false;
}

static bool is_too_deep(const struct scanner *scanner, const char *path) {
    return strlen(path) > ENTRY_PATH_MOST ||
           limit_exceeded(scanner->options->limits->depth, entry_path_depth(path));
}

/* An overflowing folder is entered only to learn what a kept workspace takes on disk, within
 * reason. */
static enum walk_step visit_overflow(struct scanner *scanner, const struct walk_entry *entry) {
    enum { FOLDERS_MOST = 100000 };
    LOCK_SCOPE(&scanner->lock);
    scanner->scan->overflow_disk_bytes += entry->stamp.disk_bytes;
    bool enter = entry->stamp.kind == FILE_FOLDER && scanner->options->keep &&
                 !is_too_deep(scanner, entry->path) && scanner->overflow_folders++ < FOLDERS_MOST;
    return enter ? WALK_ON : WALK_PRUNE;
}

static enum walk_step visit_new(struct scanner *scanner, const struct walk_entry *entry,
                                struct error *err) {
    if (is_in_overflow(scanner->scan, entry->path))
        return visit_overflow(scanner, entry);
    struct finding found = {.stamp = entry->stamp,
                            .executable = stamp_is_executable(&entry->stamp)};
    judge(scanner, entry, &found);
    if (is_too_deep(scanner, entry->path))
        found.reason = OMIT_TOO_DEEP;
    return add_finding(scanner, entry->path, found, err);
}

/* Threads write only to the record of the entry that they visit. */
static enum walk_step visit(void *context, const struct walk_entry *visited, struct error *err) {
    struct scanner *scanner = context;
    struct walk_entry entry = *visited;
    unlock(&entry);
    const struct catalog *catalog = &scanner->workspace->catalog;
    struct record *record = catalog_find(catalog, entry.path, strlen(entry.path));
    if (!record || (record->kind == FILE_FOLDER) != (entry.stamp.kind == FILE_FOLDER))
        return visit_new(scanner, &entry, err);
    scanner->scan->present[record - catalog->records] = true;
    if (is_untouched(scanner->workspace, record, &entry.stamp))
        return WALK_ON;
    return record->withheld ? visit_new(scanner, &entry, err)
                            : visit_known(scanner, &entry, record, err);
}

static void forget_findings(struct scan *scan) {
    for (size_t i = 0; i < scan->count; i++)
        free(scan->findings[i].path);
    free(STEAL(scan->findings));
    scan->count = scan->overflow_disk_bytes = 0;
}

bool scan_workspace(struct workspace *workspace, const struct dir *top,
                    const struct collect_options *options, struct scan *out, struct error *err) {
    enum { OVERFLOWS_MOST = 4 };
    out->present = memory_alloc(workspace->catalog.count * sizeof *out->present);
    for (;;) {
        struct scanner scanner = {.workspace = workspace,
                                  .options = options,
                                  .scan = out,
                                  .path_bytes = workspace->catalog.paths.size};
        struct walk_hooks hooks = {.visit = visit, .rules = rules_as_uploaded, .context = &scanner};
        pthread_mutex_init(&scanner.lock, NULL);
        bool done = walk_tree(top, &hooks, err);
        pthread_mutex_destroy(&scanner.lock);
        if (!scanner.overflowed)
            return done;
        /* An overflow at the top leaves nothing new to find, so this ends. */
        string_list_adopt(&out->overflows, out->overflows.count < OVERFLOWS_MOST
                                               ? overflow_find_folder(&workspace->catalog, out)
                                               : text_copy(""));
        forget_findings(out);
    }
}

void scan_free(struct scan *scan) {
    forget_findings(scan);
    free(scan->present);
    string_list_free(&scan->overflows);
}
