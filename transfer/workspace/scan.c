#include "transfer/workspace/scan.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/fingerprint.h"
#include "transfer/tree/outside_rules.h"
#include "transfer/workspace/compare.h"
#include "transfer/workspace/overflow.h"
#include "transfer/workspace/quiet.h"

/* Shared by a folder and those below it, as far as the rules stay the same. */
struct scope {
    struct folder_rules rules;
    struct scope *next;
};

struct scanner {
    struct workspace *workspace;
    const struct collect_options *options;
    struct scan *scan;
    const struct string_list *tracked;
    /* An enum quietness for each record, or NULL if every folder is listed. */
    const uint8_t *quietness;

    /* Guards the rest, and the scan's findings and sums. */
    pthread_mutex_t lock;
    struct scope *scopes;
    uint64_t new_entries, path_bytes, overflow_folders;
    bool overflowed;
    /* A file has got a further name, and its others may lie in folders that are not listed. */
    bool has_new_link;
};

void scan_unlock(const struct dir *parent, const char *name, struct file_stamp *stamp) {
    uint32_t needed = stamp->kind == FILE_FOLDER ? 0700 : stamp->kind == FILE_REGULAR ? 0400 : 0;
    struct file_stamp unlocked;
    if ((stamp->mode & needed) != needed && dir_set_mode(parent, name, stamp->mode | needed) &&
        dir_stat(parent, name, &unlocked))
        *stamp = unlocked;
}

static bool read_rules_as_found(const struct workspace *workspace, const char *path,
                                struct folder_rules *rules) {
    AUTO_FREE char *name = path_join(path, GIT_RULES_FILE);
    const struct record *file = catalog_find(&workspace->catalog, name, strlen(name));
    AUTO_BUFFER struct buffer text = {0};
    struct error unreadable;
    if (!file || file->kind != FILE_REGULAR || file->withheld)
        return true;
    if (file->size > IGNORE_FILE_MOST ||
        !slice_load(workspace_bytes_of(workspace, file), &text, &unreadable))
        return false;
    folder_rules_add(rules, path, text.data, text.size);
    return true;
}

static bool read_rules_as_left(const struct dir *folder, const char *path,
                               struct folder_rules *rules) {
    struct file_stamp stamp;
    struct error unreadable;
    if (!dir_stat(folder, GIT_RULES_FILE, &stamp))
        return true;
    scan_unlock(folder, GIT_RULES_FILE, &stamp);
    return folder_rules_read(rules, folder, path, &unreadable);
}

static const void *enter(void *context, const struct dir *folder, const char *path,
                         const void *outer_scope) {
    static const struct scope above_top;
    struct scanner *scanner = context;
    const struct scope *outer = outer_scope ? outer_scope : &above_top;
    const json_t *outside = scanner->options->ignore_rules;
    struct folder_rules rules = folder_rules_enter(&outer->rules, path);
    outside_rules_apply(outside, path, &rules);
    bool read = rules.ignored || (outside ? read_rules_as_left(folder, path, &rules)
                                          : read_rules_as_found(scanner->workspace, path, &rules));
    if (read && rules.chain == outer->rules.chain && rules.ignored == outer->rules.ignored) {
        ignore_release(&rules.chain);
        return outer;
    }
    struct scope *scope = memory_alloc(sizeof *scope);
    LOCK_SCOPE(&scanner->lock);
    if (!read)
        string_list_adopt(&scanner->scan->unread_rules, path_join(path, GIT_RULES_FILE));
    *scope = (struct scope){rules, scanner->scopes};
    return scanner->scopes = scope;
}

static void free_scopes(struct scanner *scanner) {
    while (scanner->scopes) {
        AUTO_FREE struct scope *scope = scanner->scopes;
        scanner->scopes = scope->next;
        ignore_release(&scope->rules.chain);
    }
}

static bool is_ignored(const struct scanner *scanner, const struct walk_entry *entry) {
    const struct scope *scope = entry->scope;
    return folder_rules_ignore(&scope->rules, entry->path, entry->stamp.kind == FILE_FOLDER) &&
           !string_list_has_sorted(scanner->tracked, entry->path);
}

static bool is_untouched(const struct workspace *workspace, const struct record *record,
                         const struct file_stamp *stamp) {
    return record->kind == FILE_FOLDER ||
           (workspace_has_stamp(workspace, record, stamp) && !record->diverged &&
            (record->withheld || record->ctime_ns < workspace->verified_ns));
}

static void append(struct scan *scan, const char *path, struct finding found) {
    found.path = text_copy(path);
    scan->findings = memory_make_room(scan->findings, scan->count, &scan->capacity, sizeof found);
    scan->findings[scan->count++] = found;
}

void scan_add_new(struct scan *scan, const char *path, const struct file_stamp *stamp) {
    append(scan, path,
           (struct finding){.stamp = *stamp,
                            .executable = stamp_is_executable(stamp),
                            .named_length = strlen(path)});
}

static enum walk_step add_finding(struct scanner *scanner, const char *path, struct finding found,
                                  struct error *err) {
    struct scan *scan = scanner->scan;
    LOCK_SCOPE(&scanner->lock);
    append(scan, path, found);
    scan->any_too_deep |= found.reason == OMIT_TOO_DEEP;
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
    } else if (found->known == 0 && is_ignored(scanner, entry)) {
        const struct folder_rules *rules = &((const struct scope *)entry->scope)->rules;
        found->reason = OMIT_IGNORED;
        if (rules->ignored)
            found->named_length = overflow_new_folder_length(&scanner->workspace->catalog,
                                                             entry->path, rules->ignored_length);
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

static bool is_too_deep(const struct scan *scan, const char *path) {
    return strlen(path) > ENTRY_PATH_MOST || limit_exceeded(scan->depth, entry_path_depth(path));
}

bool scan_is_unlisted(const struct workspace *workspace, const struct scan *scan,
                      const char *path) {
    const struct record *record = catalog_find(&workspace->catalog, path, strlen(path));
    return (!record || !record_has_bytes(record)) &&
           (is_in_overflow(scan, path) || is_too_deep(scan, path));
}

/* An overflowing folder is entered only to learn what a kept workspace takes on disk, within
 * reason. */
static enum walk_step visit_overflow(struct scanner *scanner, const struct walk_entry *entry) {
    enum { FOLDERS_MOST = 100000 };
    LOCK_SCOPE(&scanner->lock);
    scanner->scan->overflow_disk_bytes += entry->stamp.disk_bytes;
    bool enter = entry->stamp.kind == FILE_FOLDER && scanner->options->keep &&
                 !is_too_deep(scanner->scan, entry->path) &&
                 scanner->overflow_folders++ < FOLDERS_MOST;
    return enter ? WALK_ON : WALK_PRUNE;
}

static enum walk_step visit_new(struct scanner *scanner, const struct walk_entry *entry,
                                enum omit_reason named_before, struct error *err) {
    if (is_in_overflow(scanner->scan, entry->path))
        return visit_overflow(scanner, entry);
    struct finding found = {.stamp = entry->stamp,
                            .executable = stamp_is_executable(&entry->stamp),
                            .named_before = named_before};
    judge(scanner, entry, &found);
    if (is_too_deep(scanner->scan, entry->path))
        found.reason = OMIT_TOO_DEEP;
    return add_finding(scanner, entry->path, found, err);
}

/* For what is as it was when it was withheld. A secret stays so, since a later run may not know it
 * for one. */
static bool may_return_now(const struct scanner *scanner, const struct walk_entry *entry,
                           const struct record *record) {
    switch (record->omitted_for) {
    case OMIT_IGNORED:
    case OMIT_UNREADABLE:
    case OMIT_TOO_LARGE:
    case OMIT_NO_ROOM:
        return !is_ignored(scanner, entry);
    default:
        return false;
    }
}

static void note_listed(struct scanner *scanner, const char *path, size_t length, bool is_quiet) {
    json_t *listed = scanner->options->listed;
    if (!listed)
        return;
    AUTO_FREE char *folder = text_copy_part(path, length);
    LOCK_SCOPE(&scanner->lock);
    json_object_set_new_nocheck(listed, folder, json_boolean(is_quiet));
}

/* For a file whose folder must be listed each time, notice or none. */
static void note_restless(struct scanner *scanner, const char *path) {
    size_t name_at = (size_t)(path_name(path) - path);
    note_listed(scanner, path, name_at > 0 ? name_at - 1 : 0, false);
}

static void note_links(struct scanner *scanner, const struct walk_entry *entry) {
    if (!scanner->options->listed || entry->stamp.kind == FILE_FOLDER || entry->stamp.links < 2)
        return;
    note_restless(scanner, entry->path);
    LOCK_SCOPE(&scanner->lock);
    scanner->has_new_link |= entry->stamp.ctime_ns >= scanner->workspace->opened_at_ns;
}

/* The rules may have changed since a file was withheld. */
static bool has_file_to_return(const struct scanner *scanner, const struct record *folder,
                               const void *scope) {
    const struct catalog *catalog = &scanner->workspace->catalog;
    for (uint32_t at = folder->first_child; at != 0; at = catalog->records[at].next_sibling) {
        const struct record *child = &catalog->records[at];
        const struct walk_entry entry = {catalog_path(catalog, child), .scope = scope};
        if (child->withheld && child->kind != FILE_NONE && child->kind != FILE_FOLDER &&
            may_return_now(scanner, &entry, child))
            return true;
    }
    return false;
}

static bool recall(void *context, const char *path, const void *scope,
                   struct string_list *subfolders) {
    struct scanner *scanner = context;
    const struct catalog *catalog = &scanner->workspace->catalog;
    const struct record *folder =
        scanner->quietness ? catalog_find(catalog, path, strlen(path)) : NULL;
    if (!folder || scanner->quietness[folder - catalog->records] == FOLDER_DISTURBED ||
        has_file_to_return(scanner, folder, scope)) {
        note_listed(scanner, path, strlen(path), true);
        return false;
    }
    for (uint32_t at = folder->first_child; at != 0; at = catalog->records[at].next_sibling) {
        const struct record *child = &catalog->records[at];
        scanner->scan->present[at] = child->kind != FILE_NONE;
        if (child->kind != FILE_FOLDER)
            scanner->scan->passed_over[at] = child->kind != FILE_NONE && child->withheld;
        else if (scanner->quietness[at] == FOLDER_AT_REST)
            quiet_mark_present(catalog, child, scanner->scan->present);
        else
            string_list_add(subfolders, catalog_path(catalog, child));
    }
    return true;
}

/* Threads write only to the record of the entry that they visit. */
static enum walk_step visit(void *context, const struct walk_entry *visited, struct error *err) {
    struct scanner *scanner = context;
    struct walk_entry entry = *visited;
    scan_unlock(entry.parent, entry.name, &entry.stamp);
    note_links(scanner, &entry);
    const struct catalog *catalog = &scanner->workspace->catalog;
    struct record *record = catalog_find(catalog, entry.path, strlen(entry.path));
    if (!record || (record->kind == FILE_FOLDER) != (entry.stamp.kind == FILE_FOLDER))
        return visit_new(scanner, &entry, OMIT_NOT, err);
    size_t number = (size_t)(record - catalog->records);
    bool untouched = is_untouched(scanner->workspace, record, &entry.stamp);
    scanner->scan->present[number] = true;
    if (!record->withheld)
        return untouched ? WALK_ON : visit_known(scanner, &entry, record, err);
    /* A folder follows the files in it. */
    if (record->kind == FILE_FOLDER)
        return WALK_ON;
    scanner->scan->passed_over[number] = untouched && !may_return_now(scanner, &entry, record);
    return scanner->scan->passed_over[number]
               ? WALK_ON
               : visit_new(scanner, &entry, untouched ? record->omitted_for : OMIT_NOT, err);
}

static void forget_findings(struct scan *scan) {
    for (size_t i = 0; i < scan->count; i++)
        free(scan->findings[i].path);
    free(STEAL(scan->findings));
    string_list_free(&scan->unread_rules);
    scan->count = scan->capacity = scan->overflow_disk_bytes = 0;
}

/* What the catalog will not hold must be found again by each scan. */
static void settle_listed(struct scanner *scanner) {
    const struct scan *scan = scanner->scan;
    for (size_t i = 0; i < scan->unread_rules.count; i++)
        note_restless(scanner, scan->unread_rules.items[i]);
    if (scan->overflows.count > 0 || scan->any_too_deep || scanner->workspace->is_shared)
        json_object_clear(scanner->options->listed);
}

/* A shared tree is written through overlays, and the catalog knows nothing of what overflowed. */
static bool may_recall(const struct workspace *workspace, const struct collect_options *options) {
    return options->quiet && options->quiet->count > 0 && !workspace->is_shared &&
           workspace->unlisted_bytes == 0;
}

bool scan_workspace(struct workspace *workspace, const struct dir *top,
                    const struct collect_options *options, struct scan *out, struct error *err) {
    enum { OVERFLOWS_MOST = 4 };
    out->present = memory_alloc(workspace->catalog.count * sizeof *out->present);
    out->passed_over = memory_alloc(workspace->catalog.count * sizeof *out->passed_over);
    out->held = memory_alloc(workspace->catalog.count * sizeof *out->held);
    out->depth = options->limits->depth;
    AUTO_STRINGS struct string_list tracked = {0};
    outside_rules_list_tracked(options->ignore_rules, &tracked);
    AUTO_FREE uint8_t *quietness =
        may_recall(workspace, options) ? quiet_classify(&workspace->catalog, options->quiet) : NULL;
    for (;;) {
        struct scanner scanner = {.workspace = workspace,
                                  .options = options,
                                  .scan = out,
                                  .tracked = &tracked,
                                  .quietness = quietness,
                                  .path_bytes = workspace->catalog.paths.size};
        struct walk_hooks hooks = {
            .visit = visit, .enter = enter, .recall = recall, .context = &scanner};
        pthread_mutex_init(&scanner.lock, NULL);
        bool done = walk_tree(top, &hooks, err);
        settle_listed(&scanner);
        pthread_mutex_destroy(&scanner.lock);
        free_scopes(&scanner);
        if (quietness && (scanner.has_new_link || scanner.overflowed)) {
            free(STEAL(quietness));
            forget_findings(out);
            continue;
        }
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
    free(scan->passed_over);
    free(scan->held);
    string_list_free(&scan->overflows);
}
