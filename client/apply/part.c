#include "client/apply/part.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "client/file_version.h"
#include "transfer/tree/entry_path.h"

struct part part_new(const struct edits *edits, enum take take) {
    struct part part = {edits, memory_alloc((edits->change_count + 1) * sizeof *part.items),
                        edits->change_count};
    for (size_t i = 0; i < part.count; i++)
        part.items[i].take = take;
    return part;
}

void part_free(struct part *part) {
    for (size_t i = 0; i < part->count; i++)
        buffer_free(&part->items[i].text);
    free(part->items);
    *part = (struct part){0};
}

bool part_is_all(const struct part *part, enum take take) {
    for (size_t i = 0; i < part->count; i++)
        if (part->items[i].take != take)
            return false;
    return true;
}

/* Looks for edits that those on one side of a part need from the other. */
struct needs {
    const struct part *part;
    enum take side;
    const struct project *project;
    /* The first that was found, and why the edit needs it. */
    const struct edit *missing;
    const char *reason;
};

static bool is_on_side(const struct needs *needs, const struct edit *edit) {
    return needs->part->items[edit - needs->part->edits->changes].take == needs->side;
}

static void need(struct needs *needs, const struct edit *edit, const char *reason) {
    if (!needs->missing && !is_on_side(needs, edit)) {
        needs->missing = edit;
        needs->reason = reason;
    }
}

static void need_room(struct needs *needs, const struct edit *edit) {
    const struct edits *edits = needs->part->edits;
    for (const char *slash = edit->path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *path = text_copy_part(edit->path, (size_t)(slash - edit->path));
        const struct edit *above = edits_lookup(edits, path);
        if (above)
            need(needs, above, "its folder takes the place of");
    }
    struct edit_range below = edits_below(edits, edit->path);
    for (size_t i = below.first; i < below.end; i++)
        need(needs, &edits->changes[i], "it takes the place of the folder of");
}

/* NULL if the link leads out of the project. */
static char *target_of(const struct edits *edits, const struct edit *link) {
    AUTO_BUFFER struct buffer target = {0};
    struct error ignored;
    if (!file_version_load(edits, &link->after, &target, &ignored) || *buffer_text(&target) == '/')
        return NULL;
    AUTO_FREE char *path = text_format("%s/../%s", link->path, buffer_text(&target));
    return entry_path_resolve(path) && *path ? STEAL(path) : NULL;
}

static void need_target(struct needs *needs, const struct edit *link) {
    const struct edits *edits = needs->part->edits;
    AUTO_FREE char *target = target_of(edits, link);
    AUTO_FREE char *in_project = target ? path_join(needs->project->root, target) : NULL;
    if (!target || file_exists(in_project))
        return;
    const struct edit *first = edits_lookup(edits, target);
    struct edit_range below = edits_below(edits, target);
    /* Any file makes a folder. */
    for (size_t i = below.first; i < below.end; i++) {
        if (is_on_side(needs, &edits->changes[i]))
            return;
        first = first ? first : &edits->changes[i];
    }
    if (first && first->before.kind == FILE_NONE)
        need(needs, first, "it is a link that leads to");
}

static bool find_missing(struct needs *needs, const struct edit *edit) {
    needs->missing = NULL;
    if (!is_on_side(needs, edit) || edit->after.kind == FILE_NONE)
        return false;
    need_room(needs, edit);
    if (edit->after.kind == FILE_LINK)
        need_target(needs, edit);
    return needs->missing != NULL;
}

void part_complete(struct part *part, const struct project *project) {
    struct needs needs = {part, TAKE_ALL, .project = project};
    const struct edit *changes = part->edits->changes;
    for (size_t i = 0; i < part->count;) {
        if (!find_missing(&needs, &changes[i])) {
            i++;
            continue;
        }
        AUTO_FREE char *name = utf8_printable(changes[i].path, UTF8_ONE_LINE);
        AUTO_FREE char *other = utf8_printable(needs.missing->path, UTF8_ONE_LINE);
        project_notify(project, "%s can't be applied alone: %s %s, which is taken too", name,
                       needs.reason, other);
        size_t added = (size_t)(needs.missing - changes);
        part->items[added].take = TAKE_ALL;
        i = SMALLER(i, added);
    }
}

bool part_check_rest(const struct part *part, const struct project *project, struct error *err) {
    struct needs needs = {part, TAKE_NONE, .project = project};
    for (size_t i = 0; i < part->count; i++) {
        if (!find_missing(&needs, &part->edits->changes[i]))
            continue;
        AUTO_FREE char *name = utf8_printable(part->edits->changes[i].path, UTF8_ONE_LINE);
        AUTO_FREE char *other = utf8_printable(needs.missing->path, UTF8_ONE_LINE);
        return error_set(err, ERROR_CONFLICT,
                         "nothing was discarded, since %s can't stay alone: %s %s; name both", name,
                         needs.reason, other);
    }
    return true;
}

struct edits part_view(const struct part *part) {
    struct edits view = *part->edits;
    view.changes = memory_resize(NULL, part->count + 1, sizeof *view.changes);
    view.change_count = 0;
    for (size_t i = 0; i < part->count; i++)
        if (part->items[i].take != TAKE_NONE)
            view.changes[view.change_count++] = part->edits->changes[i];
    return view;
}

void part_view_free(struct edits *view) {
    free(view->changes);
}

static bool write_edit(const struct part *part, size_t index, enum part_side side,
                       struct edits_writer *writer, struct error *err) {
    const struct edit *edit = &part->edits->changes[index];
    const struct part_item *item = &part->items[index];
    if (item->take == (side == PART_TAKEN ? TAKE_NONE : TAKE_ALL))
        return true;
    struct file_version before = {.kind = FILE_REGULAR, .executable = item->executable};
    struct file_version after = before;
    const struct file_version *halfway = item->take != TAKE_SOME ? NULL
                                         : side == PART_TAKEN    ? &after
                                                                 : &before;
    struct span unread = {buffer_text(&item->text), item->text.size};
    struct reader text = reader_from_span(&unread);
    if (!(halfway == &before
              ? edits_writer_store(writer, &text, &before, err)
              : file_version_copy(part->edits, &edit->before, writer, &before, err)) ||
        !(halfway == &after ? edits_writer_store(writer, &text, &after, err)
                            : file_version_copy(part->edits, &edit->after, writer, &after, err)))
        return false;
    edits_writer_add(writer, edit->path, &before, &after);
    return true;
}

bool part_write(const struct part *part, enum part_side side, const char *path, struct error *err) {
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    if (!edits_writer_open(path, &writer, err))
        return false;
    for (size_t i = 0; i < part->count; i++)
        if (!write_edit(part, i, side, writer, err))
            return false;
    for (size_t i = 0; side == PART_REST && i < part->edits->omitted_count; i++)
        edits_writer_omit(writer, part->edits->omitted[i].path, part->edits->omitted[i].reason);
    return edits_writer_finish(writer, err);
}
