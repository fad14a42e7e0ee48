#include "client/delta/other_checkout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "transfer/tree/cursor.h"

enum {
    SAMPLES = 200,
    /* Less is sent in the time that it takes to ask for a copy. */
    LEAST_SAVING = 64 * KB,
    /* A host is unlikely to have kept a workspace for longer. */
    OLDEST_SECONDS = 7 * 24 * 3600,
};

static bool has_the_like(struct cursor *cursor, const char *path, uint64_t size) {
    const struct dir *parent = cursor_parent(cursor, path);
    struct file_stamp stamp;
    return parent && dir_stat(parent, path_name(path), &stamp) && stamp.kind == FILE_REGULAR &&
           stamp.size >= size - size / 8 && stamp.size <= size + size / 8;
}

/* 0 where most of the copy would be of no use. */
static uint64_t estimate_saving(const struct project *project, const struct mirror *mirror) {
    AUTO_CURSOR struct cursor *cursor = cursor_new(project->top);
    size_t step = mirror_count(mirror) / SAMPLES + 1;
    uint64_t sampled = 0;
    uint64_t alike = 0;
    for (size_t i = 0; i < mirror_count(mirror); i += step) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        if (entry->kind != FILE_REGULAR || !entry->shared)
            continue;
        sampled += entry->size;
        alike += has_the_like(cursor, mirror_path(mirror, entry), entry->size) ? entry->size : 0;
    }
    return alike >= sampled / 2 ? alike * step : 0;
}

static bool load_if_recent(const char *path, struct mirror *out) {
    struct file_stamp stamp;
    struct error ignored;
    bool loaded = os_stat(path, &stamp) &&
                  os_now_ms() / 1000 - stamp.mtime_ns / 1000000000 < OLDEST_SECONDS &&
                  mirror_load(path, out, &ignored);
    /* If the host did take a promised delta, it refuses a copy of this version. */
    mirror_settle(out, false);
    return loaded && out->version != 0;
}

bool other_checkout_find(const struct project *project, const char *slot,
                         const struct string_list *stale, struct mirror *out) {
    AUTO_FREE char *projects = path_parent(project->folder);
    AUTO_FREE char *own = project_mirror_path(project, slot);
    AUTO_STRINGS struct string_list names = {0};
    struct error ignored;
    uint64_t best = LEAST_SAVING;
    if (!folder_list(projects, &names, &ignored))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/%s/%s", projects, names.items[i], path_name(own));
        AUTO_MIRROR struct mirror mirror = {0};
        if (text_equal(names.items[i], path_name(project->folder)) ||
            !load_if_recent(path, &mirror))
            continue;
        AUTO_FREE char *label = mirror_label(&mirror);
        uint64_t saving = string_list_has(stale, label) ? 0 : estimate_saving(project, &mirror);
        if (saving <= best)
            continue;
        best = saving;
        mirror_clear(out);
        *out = mirror;
        mirror = (struct mirror){0};
    }
    return best > LEAST_SAVING;
}
