#include "transfer/workspace/unpack.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "transfer/archive/members_read.h"
#include "transfer/tree/entry_path.h"
#include "transfer/workspace/headroom.h"
#include "transfer/workspace/place.h"
#include "transfer/workspace/project_limits.h"

struct unpacker {
    struct workspace *workspace;
    struct catalog *catalog;
    enum unpack_mode mode;
    const struct limits *limits;
    struct cursor *cursor;
    struct placer *placer;
    struct staging *staging;
    struct headroom room;
    uint64_t members, entries, bytes;
};

static bool count_entry(struct unpacker *unpacker, struct error *err) {
    if (unpacker->catalog->paths.size > CATALOG_PATHS_MOST)
        return error_set(err, ERROR_TOO_LARGE, "the project's paths are over %s in all",
                         amount_show(CATALOG_PATHS_MOST, UNIT_BYTES).text);
    return project_limits_check_entries(unpacker->limits, ++unpacker->entries, err);
}

static bool count_bytes(struct unpacker *unpacker, uint64_t size, struct error *err) {
    unpacker->bytes += SMALLER(size, UINT64_MAX - unpacker->bytes);
    return project_limits_check_bytes(unpacker->limits, unpacker->bytes, err) &&
           headroom_add_entry(&unpacker->room, size, err);
}

static bool make(struct unpacker *unpacker, const struct record *record, struct error *err) {
    if (!unpacker->staging)
        return placer_add(unpacker->placer, unpacker->cursor, record, err);
    staging_add(unpacker->staging, unpacker->catalog, record);
    return true;
}

/* Of two members with one path the later wins, as in tar. */
static bool make_way(struct unpacker *unpacker, const char *path, struct error *err) {
    const struct record *old = catalog_find(unpacker->catalog, path, strlen(path));
    if (!old)
        return true;
    if (unpacker->mode == UNPACK_PROJECT && catalog_has_children(unpacker->catalog, old))
        return error_set(err, ERROR_UNSAFE_PATH,
                         "\"%.300s\" is both a folder and a file in the archive; rename one", path);
    if (unpacker->staging) {
        string_list_add(&unpacker->staging->removed, path);
        return true;
    }
    bool may_be_in_hand = old->kind == FILE_FOLDER || old->ctime_ns == 0;
    if (may_be_in_hand && !placer_wait(unpacker->placer, err))
        return false;
    const struct dir *parent = cursor_parent(unpacker->cursor, path);
    return (parent && remove_tree_at(parent, path_name(path))) ||
           error_system(err, "cannot replace \"%.300s\"", path);
}

static bool add_folder(struct unpacker *unpacker, const char *path, struct error *err) {
    struct record *known = catalog_find(unpacker->catalog, path, strlen(path));
    if (known && known->kind == FILE_FOLDER) {
        known->withheld = false;
        return true;
    }
    return count_entry(unpacker, err) && headroom_add_entry(&unpacker->room, 0, err) &&
           make_way(unpacker, path, err) &&
           make(unpacker, catalog_put(unpacker->catalog, path, FILE_FOLDER), err);
}

static bool add_parents(struct unpacker *unpacker, const char *path, struct error *err) {
    size_t name_at = (size_t)(path_name(path) - path);
    const struct record *parent = catalog_find(unpacker->catalog, path, name_at ? name_at - 1 : 0);
    if (parent && parent->kind == FILE_FOLDER && !parent->withheld)
        return true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = text_copy_part(path, (size_t)(slash - path));
        parent = catalog_find(unpacker->catalog, folder, strlen(folder));
        if (parent && parent->kind != FILE_FOLDER && unpacker->mode == UNPACK_PROJECT)
            return error_set(err, ERROR_UNSAFE_PATH,
                             "\"%.300s\" lies below \"%.300s\", which is a %s and not a folder; "
                             "leave one of them out",
                             path, folder, parent->kind == FILE_LINK ? "link" : "file");
        if (!add_folder(unpacker, folder, err))
            return false;
    }
    return true;
}

static bool admit_path(struct unpacker *unpacker, const char *path, struct error *err) {
    return entry_path_check(path, os_name(), err) &&
           project_limits_check_depth(unpacker->limits, path, err) &&
           add_parents(unpacker, path, err);
}

/* `content` gives the kind, the bytes and the time. */
static bool add_file(struct unpacker *unpacker, const char *path, struct record content,
                     struct error *err) {
    if (!admit_path(unpacker, path, err) || !count_entry(unpacker, err) ||
        !make_way(unpacker, path, err))
        return false;
    struct record *record = catalog_put(unpacker->catalog, path, content.kind);
    record->offset = content.offset;
    record->size = content.size;
    record->in_base = content.in_base;
    record->executable = content.executable && content.kind == FILE_REGULAR;
    record->mtime_ns = unpacker->mode == UNPACK_PROJECT ? content.mtime_ns : 0;
    return make(unpacker, record, err);
}

/* It becomes a copy, so that an edit to one name leaves the other alone. */
static bool add_hard_link(struct unpacker *unpacker, const char *path, const char *original,
                          struct error *err) {
    AUTO_FREE char *tidy = text_copy(original);
    entry_path_tidy(tidy);
    const struct record *record = catalog_find(unpacker->catalog, tidy, strlen(tidy));
    if (!record || !record_has_bytes(record))
        return error_set(err, ERROR_UNSAFE_PATH,
                         "\"%.300s\" is a hard link to \"%.300s\", which is no earlier file of the "
                         "archive; use tar's --hard-dereference",
                         path, original);
    return count_bytes(unpacker, record->size, err) && add_file(unpacker, path, *record, err);
}

/* macOS puts a file's attributes in a companion named "._FILE". */
static bool is_apple_double(struct appender *pack, const char *path, struct slice bytes, bool *out,
                            struct error *err) {
    char magic[4] = {0};
    size_t got = 0;
    struct reader from = slice_reader(&bytes);
    if (text_starts_with(path_name(path), "._") &&
        !(appender_flush(pack, err) && reader_fill(&from, magic, sizeof magic, &got, err)))
        return false;
    *out = memcmp(magic, "\0\5\26\7", sizeof magic) == 0;
    return true;
}

/* All that would stop a staged change from being applied must be found before. */
static bool check_staged_link(struct appender *pack, const char *path, struct slice bytes,
                              struct error *err) {
    AUTO_BUFFER struct buffer target = {0};
    return appender_flush(pack, err) && place_read_target(path, bytes, &target, err);
}

static bool add_content(struct unpacker *unpacker, const char *path, const struct member *member,
                        struct error *err) {
    if (member->kind == FILE_LINK && (member->size == 0 || member->size > ENTRY_PATH_MOST))
        return error_set(err, ERROR_UNSAFE_PATH,
                         "the target of the link \"%.300s\" is empty or too long; leave it out",
                         path);
    struct appender *pack = &unpacker->workspace->pack;
    struct slice bytes;
    bool metadata = false;
    struct headroom_reader guarded = {&unpacker->room, &member->content};
    struct reader from = headroom_reader(&guarded);
    if (!count_bytes(unpacker, member->size, err) ||
        !appender_add(pack, &from, member->size, &bytes, err) ||
        !is_apple_double(pack, path, bytes, &metadata, err) ||
        (unpacker->staging && member->kind == FILE_LINK &&
         !check_staged_link(pack, path, bytes, err)))
        return false;
    struct record content = {.kind = (uint8_t)member->kind,
                             .offset = bytes.offset,
                             .size = bytes.size,
                             .executable = member->executable,
                             .mtime_ns = member->mtime_ns};
    return metadata || add_file(unpacker, path, content, err);
}

static bool add_member(void *context, const struct member *member, struct error *err) {
    struct unpacker *unpacker = context;
    /* Members that make no entry, such as a macOS companion for each file, have a bound too. */
    if (!project_limits_check_entries(unpacker->limits, unpacker->members++ / 3, err))
        return false;
    AUTO_FREE char *path = text_copy(member->name);
    entry_path_tidy(path);
    switch (member->kind) {
    case FILE_FOLDER:
        return *path == '\0' ||
               (admit_path(unpacker, path, err) && add_folder(unpacker, path, err));
    case FILE_REGULAR:
    case FILE_LINK:
        return add_content(unpacker, path, member, err);
    case FILE_NONE:
        return add_hard_link(unpacker, path, member->original, err);
    default:
        return error_set(err, ERROR_UNSAFE_PATH,
                         "\"%.300s\" is a device, FIFO or socket; leave it out of the archive",
                         path);
    }
}

/* A delta that only deletes is taken however little room there is. */
static bool check_totals(struct unpacker *unpacker, struct error *err) {
    struct catalog_totals tree = catalog_sum(unpacker->catalog);
    struct headroom *room = &unpacker->room;
    uint64_t tree_bytes = room->added.bytes + (unpacker->staging ? tree.disk_bytes : 0);
    return project_limits_check_entries(unpacker->limits, tree.entries, err) &&
           project_limits_check_bytes(unpacker->limits, tree.bytes, err) &&
           (room->added.inodes == 0 ||
            (headroom_check_share(room->limits->disk_bytes, tree_bytes + tree.bytes, err) &&
             headroom_check_disk(room, err)));
}

bool unpack(struct workspace *workspace, const struct unpack_spec *spec, struct error *err) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(spec->top);
    AUTO_PLACER struct placer *placer = placer_new(workspace, spec->top);
    struct unpacker unpacker = {.workspace = workspace,
                                .catalog = &workspace->catalog,
                                .mode = spec->mode,
                                .limits = spec->limits,
                                .cursor = cursor,
                                .placer = placer,
                                .staging = spec->staging,
                                .room = {workspace->folder, spec->limits, .placer = placer}};
    struct member_visitor visitor = {add_member, &unpacker};
    /* A zip is stored whole before its first member is seen. */
    struct headroom_reader guarded = {&unpacker.room, spec->archive};
    struct reader archive = headroom_reader(&guarded);
    return (spec->rebuilds ? rebuilds_read(spec->rebuilds, &archive, &visitor, err)
                           : members_read(&archive, workspace->folder, &visitor, err)) &&
           check_totals(&unpacker, err) && appender_flush(&workspace->pack, err) &&
           placer_wait(placer, err);
}
