#include "transfer/workspace/moves.h"

#include "base/file.h"
#include "base/memory.h"
#include "transfer/tree/content.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/walk.h"
#include "transfer/workspace/likeness.h"

/* Only the start of each file is compared, which bounds time and memory. */
enum {
    SOURCES_BYTES_MOST = 8 * 1024 * 1024,
    SOURCE_BYTES_LEAST = 128,
    SOURCE_BYTES_MOST = 64 * 1024,
    PLACE_BYTES_MOST = 1024 * 1024,
    UNLISTED_MOST = 1000 * 1000,
};

/* A file of the peer's that the edits delete or change. */
struct source {
    const struct record *record;
    /* The index of the finding that changes it, or DELETED. */
    size_t finding;
    bool at_risk;
};

#define DELETED SIZE_MAX

/* A file that is omitted. */
struct place {
    const char *path;
    struct file_stamp stamp;
    /* This run made or changed it. */
    bool fresh;
    bool is_ignored;
};

struct search {
    const struct workspace *workspace;
    struct scan *scan;
    bool may_return;
    struct cursor *cursor;
    /* Sorted by inode, and numbered as in `likeness`. */
    struct source *sources;
    size_t count;
    size_t sample_bytes;
    struct likeness likeness;
    /* Some source has lost most of its bytes. */
    bool any_lost;
    /* Some omitted place could not be looked into. */
    bool blind;
    struct buffer bytes;
    /* For the walk of what is unlisted. */
    pthread_mutex_t lock;
    size_t unlisted;
};

static void search_free(struct search *search) {
    cursor_release(&search->cursor);
    free(search->sources);
    likeness_free(&search->likeness);
    buffer_free(&search->bytes);
}

static bool has_bytes(enum file_kind kind) {
    return kind == FILE_REGULAR || kind == FILE_LINK;
}

static bool returns_bytes(const struct finding *found) {
    return found->reason == OMIT_NOT && has_bytes(found->stamp.kind) && !found->same_bytes;
}

static int compare_inodes(const void *left, const void *right) {
    uint64_t a = ((const struct source *)left)->record->inode;
    uint64_t b = ((const struct source *)right)->record->inode;
    return (a > b) - (a < b);
}

static void list_sources(struct search *search) {
    const struct catalog *catalog = &search->workspace->catalog;
    const struct scan *scan = search->scan;
    size_t capacity = 0;
    for (size_t i = 1; i < catalog->count + scan->count; i++) {
        size_t finding = i < catalog->count ? DELETED : i - catalog->count;
        const struct finding *found = finding == DELETED ? NULL : &scan->findings[finding];
        const struct record *record = &catalog->records[found ? found->known : i];
        if ((found ? !returns_bytes(found) : scan->present[i] || scan->held[i]) ||
            !record_has_bytes(record) || entry_path_is_git(catalog_path(catalog, record)))
            continue;
        search->sources =
            memory_make_room(search->sources, search->count, &capacity, sizeof(struct source));
        search->sources[search->count++] = (struct source){record, finding, false};
    }
    if (search->count > 0)
        qsort(search->sources, search->count, sizeof(struct source), compare_inodes);
}

static bool read_start(struct search *search, const struct reader *from, size_t most) {
    struct error unreadable;
    size_t got = 0;
    buffer_resize(&search->bytes, 0);
    bool read = reader_fill(from, buffer_reserve(&search->bytes, most), most, &got, &unreadable);
    buffer_resize(&search->bytes, read ? got : 0);
    return read;
}

static bool read_file(struct search *search, const char *path, enum file_kind kind, size_t most) {
    const struct dir *parent = cursor_parent(search->cursor, path);
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    return parent && content_open(parent, path_name(path), kind, most, &content) &&
           read_start(search, &content.reader, most);
}

static struct span bytes_read(const struct search *search) {
    return (struct span){search->bytes.data, search->bytes.size};
}

/* Less than that is an ordinary edit, or a move to a place that is returned. */
static bool is_mostly_lost(const struct likeness_source *source) {
    return source->lost > 0 && source->lost * 2 >= source->total;
}

static void find_what_is_lost(struct search *search) {
    search->sample_bytes = LARGER(SMALLER(SOURCES_BYTES_MOST / search->count, SOURCE_BYTES_MOST),
                                  (size_t)SOURCE_BYTES_LEAST);
    for (size_t i = 0; i < search->count; i++) {
        struct slice packed = workspace_bytes_of(search->workspace, search->sources[i].record);
        struct reader from = slice_reader(&packed);
        search->blind |= !read_start(search, &from, search->sample_bytes);
        likeness_add_source(&search->likeness, bytes_read(search));
    }
    for (size_t i = 0; i < search->scan->count; i++) {
        const struct finding *found = &search->scan->findings[i];
        if (returns_bytes(found) &&
            read_file(search, found->path, found->stamp.kind, PLACE_BYTES_MOST))
            likeness_keep(&search->likeness, bytes_read(search));
    }
    for (size_t i = 0; i < search->count; i++)
        search->any_lost |= is_mostly_lost(&search->likeness.sources[i]);
}

static struct source *source_with_inode(const struct search *search, uint64_t inode) {
    const struct source key = {.record = &(struct record){.inode = inode}};
    return inode ? bsearch(&key, search->sources, search->count, sizeof key, compare_inodes) : NULL;
}

/* `place` has just been compared. */
static bool is_moved_to(const struct search *search, const struct source *source,
                        const struct place *place) {
    const struct likeness_source *like = &search->likeness.sources[source - search->sources];
    const struct record *record = source->record;
    bool unsampled = record->size > search->sample_bytes && place->stamp.size >= record->size / 2;
    return (record->mtime_ns == place->stamp.mtime_ns && record->size == place->stamp.size &&
            (source->finding == DELETED || like->lost > 0)) ||
           (like->shared > 0 && like->shared * 8 >= like->lost) ||
           (unsampled && is_mostly_lost(like));
}

/* A few bytes are in many a large file of a build or a package by chance. */
static bool is_copied_to(const struct likeness_source *like, const struct place *place) {
    enum { TELLING_BYTES = 16 };
    return is_mostly_lost(like) && like->shared * 2 >= like->lost &&
           (like->shared >= TELLING_BYTES || (uint64_t)like->shared * 8 >= place->stamp.size ||
            !place->is_ignored);
}

/* As gzip or gpg leave it: under its name with a suffix, in bytes that tell nothing. */
static void suspect_converted(struct search *search, const struct place *place) {
    const char *dot = strrchr(path_name(place->path), '.');
    const struct record *record =
        dot ? catalog_find(&search->workspace->catalog, place->path, (size_t)(dot - place->path))
            : NULL;
    struct source *source = record ? source_with_inode(search, record->inode) : NULL;
    if (source && source->finding == DELETED &&
        is_mostly_lost(&search->likeness.sources[source - search->sources]))
        source->at_risk = true;
}

/* Whether the place is to be returned. If not, the sources whose bytes it has are put at risk. */
static bool examine(struct search *search, const struct place *place) {
    struct source *moved = source_with_inode(search, place->stamp.inode);
    if (!has_bytes(place->stamp.kind) || !(moved || search->any_lost))
        return false;
    if (!read_file(search, place->path, place->stamp.kind,
                   place->fresh ? PLACE_BYTES_MOST : SOURCE_BYTES_MOST)) {
        search->blind |= place->fresh;
        return false;
    }
    struct likeness *likeness = &search->likeness;
    likeness_compare(likeness, bytes_read(search));
    bool wanted = moved && is_moved_to(search, moved, place);
    if (wanted)
        moved->at_risk = true;
    for (size_t i = 0; i < likeness->match_count; i++) {
        struct source *source = &search->sources[likeness->matches[i]];
        const struct likeness_source *like = &likeness->sources[likeness->matches[i]];
        if (!is_copied_to(like, place))
            continue;
        source->at_risk = true;
        /* What merely resembles a deleted file may be built from it, and would clash with the
         * peer's own build. */
        wanted |= source->finding != DELETED ||
                  (like->shared == like->lost && source->record->size == place->stamp.size);
    }
    wanted = wanted && place->is_ignored && search->may_return;
    if (wanted)
        likeness_keep(likeness, bytes_read(search));
    else if (place->fresh)
        suspect_converted(search, place);
    return wanted;
}

static bool examine_findings(struct search *search) {
    bool any_returned = false;
    for (size_t i = 0; i < search->scan->count; i++) {
        struct finding *found = &search->scan->findings[i];
        const struct place place = {found->path, found->stamp, !found->named_before,
                                    found->reason == OMIT_IGNORED};
        if (found->reason != OMIT_NOT && examine(search, &place)) {
            found->reason = OMIT_NOT;
            any_returned = true;
        }
    }
    return any_returned;
}

/* What earlier runs left, and this one did not touch. */
static bool examine_withheld(struct search *search) {
    const struct catalog *catalog = &search->workspace->catalog;
    bool any_returned = false;
    for (size_t i = 1; search->any_lost && i < catalog->count; i++) {
        const struct record *record = &catalog->records[i];
        if (!search->scan->passed_over[i] || !has_bytes(record->kind))
            continue;
        struct place place = {.path = catalog_path(catalog, record),
                              .is_ignored = record->omitted_for == OMIT_IGNORED};
        const struct dir *parent = cursor_parent(search->cursor, place.path);
        if (parent && dir_stat(parent, path_name(place.path), &place.stamp) &&
            examine(search, &place)) {
            scan_add_new(search->scan, place.path, &place.stamp);
            search->scan->passed_over[i] = false;
            any_returned = true;
        }
    }
    return any_returned;
}

static enum walk_step visit_unlisted(void *context, const struct walk_entry *visited,
                                     struct error *err) {
    struct search *search = context;
    struct walk_entry entry = *visited;
    scan_unlock(entry.parent, entry.name, &entry.stamp);
    LOCK_SCOPE(&search->lock);
    if (!scan_is_unlisted(search->workspace, search->scan, entry.path))
        return WALK_ON;
    if (++search->unlisted > UNLISTED_MOST || strlen(entry.path) > ENTRY_PATH_MOST) {
        error_format(err, ERROR_TOO_LARGE, "there is too much to look through");
        return WALK_FAIL;
    }
    examine(search, &(struct place){entry.path, entry.stamp, .fresh = true});
    return WALK_ON;
}

/* What is too many or too deep to have findings. */
static void examine_unlisted(struct search *search, const struct dir *top) {
    const struct walk_hooks hooks = {.visit = visit_unlisted, .context = search};
    struct error too_much;
    pthread_mutex_init(&search->lock, NULL);
    bool seen = walk_tree(top, &hooks, &too_much);
    pthread_mutex_destroy(&search->lock);
    search->blind |= !seen;
}

/* A file that stays with the peer leaves no room for a folder at its path, or a file above it. */
static bool is_blocked(const struct catalog *catalog, const struct scan *scan, const char *path) {
    for (size_t length = strcspn(path, "/");; length += 1 + strcspn(path + length + 1, "/")) {
        const struct record *record = catalog_find(catalog, path, length);
        bool is_last = path[length] == '\0';
        if (record && scan->held[record - catalog->records] &&
            is_last == (record->kind == FILE_FOLDER))
            return true;
        if (!record || is_last)
            return false;
    }
}

static void hold_deletion(const struct catalog *catalog, struct scan *scan,
                          const struct record *record) {
    const char *path = catalog_path(catalog, record);
    scan->held[record - catalog->records] = true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        scan->held[catalog_find(catalog, path, (size_t)(slash - path)) - catalog->records] = true;
}

static bool hold_what_is_at_risk(const struct search *search) {
    const struct catalog *catalog = &search->workspace->catalog;
    struct scan *scan = search->scan;
    bool fewer_returned = false;
    for (const struct source *source = search->sources; source < search->sources + search->count;
         source++) {
        if (source->at_risk && source->finding == DELETED) {
            hold_deletion(catalog, scan, source->record);
        } else if (source->at_risk) {
            scan->findings[source->finding].reason = OMIT_MOVED;
            fewer_returned = true;
        }
    }
    for (size_t i = 0; i < scan->count; i++) {
        struct finding *found = &scan->findings[i];
        if (returns_bytes(found) && is_blocked(catalog, scan, found->path)) {
            found->reason = OMIT_BLOCKED;
            fewer_returned = true;
        }
    }
    return fewer_returned;
}

/* Learnt here, and not when the file is copied, since a deletion may depend on it. */
static void omit_unreadable(struct search *search) {
    for (size_t i = 0; i < search->scan->count; i++) {
        struct finding *found = &search->scan->findings[i];
        if (returns_bytes(found) && !read_file(search, found->path, found->stamp.kind, 1))
            found->reason = OMIT_UNREADABLE;
    }
}

static bool omits_anything(const struct catalog *catalog, const struct scan *scan) {
    bool any = scan->overflows.count > 0 || memchr(scan->passed_over, true, catalog->count);
    for (size_t i = 0; !any && i < scan->count; i++)
        any = scan->findings[i].reason != OMIT_NOT;
    return any;
}

bool moves_protect(const struct workspace *workspace, const struct dir *top, bool may_return,
                   struct scan *scan) {
    AUTO(search_free)
    struct search search = {workspace, scan, may_return, .cursor = cursor_new(top)};
    list_sources(&search);
    if (search.count == 0)
        return false;
    omit_unreadable(&search);
    if (!omits_anything(&workspace->catalog, scan))
        return false;
    find_what_is_lost(&search);
    if (examine_findings(&search) || examine_withheld(&search))
        return true;
    if (scan->overflows.count > 0 || scan->any_too_deep)
        examine_unlisted(&search, top);
    for (size_t i = 0; search.blind && i < search.count; i++)
        search.sources[i].at_risk |=
            search.sources[i].finding == DELETED && is_mostly_lost(&search.likeness.sources[i]);
    return hold_what_is_at_risk(&search);
}

void moves_hold_all(const struct workspace *workspace, struct scan *scan) {
    AUTO(search_free) struct search search = {workspace, scan, .cursor = NULL};
    list_sources(&search);
    for (size_t i = 0; i < search.count; i++)
        search.sources[i].at_risk = true;
    hold_what_is_at_risk(&search);
}
