#include "client/select/survey.h"

#include "base/file_system.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/file_version.h"
#include "client/select/scope.h"
#include "client/select/secret_files.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/outside_rules.h"
#include "transfer/tree/walk.h"

#include <stdatomic.h>

struct surveyor {
    const struct project *project;
    struct scopes *scopes;
    const struct mirror *mirror;
    struct survey *survey;
    /* Tracked in spite of the rules, and deleted on the host by edits that are not applied. */
    struct string_list tracked;
    struct survey_memory *memory;
    /* When the last survey began, if this one passes over some folders; else 0. */
    int64_t last_ms;
    /* A file has got a further name since, and its others may lie in such a folder. */
    atomic_bool has_new_link;
    /* For mirror_find_near, after the walk. */
    size_t next;
};

static struct surveyed_folder *folder_of(const struct walk_entry *entry) {
    return (struct surveyed_folder *)entry->scope;
}

static enum walk_step keep_home(const struct walk_entry *entry, const char *reason, bool ignored) {
    char *path = text_format("%s%s", entry->path, entry->stamp.kind == FILE_FOLDER ? "/" : "");
    struct tally *tally = &folder_of(entry)->tally;
    tally->kept = memory_make_room(tally->kept, tally->kept_count, &tally->kept_capacity,
                                   sizeof *tally->kept);
    tally->kept[tally->kept_count++] = (struct kept_home){path, reason, ignored};
    return WALK_PRUNE;
}

static bool has_same_bytes(const struct walk_entry *entry, const struct mirror_entry *known) {
    const struct file_stamp *stamp = &entry->stamp;
    bool same_mode = !file_modes_are_kept() || stamp_is_executable(stamp) == known->executable;
    struct fingerprint fingerprint;
    return stamp->kind == known->kind &&
           (stamp->kind == FILE_LINK || (stamp->size == known->size && same_mode)) &&
           fingerprint_at(entry->parent, entry->name, stamp->kind, &fingerprint) &&
           fingerprint_equal(fingerprint, known->fingerprint);
}

static const char *guess_secret(const struct walk_entry *entry, bool judged_before) {
    /* A link is sent as a link, and so gives nothing away. */
    if (entry->stamp.kind != FILE_REGULAR || judged_before)
        return NULL;
    const char *reason = secret_by_name(entry->path);
    return reason ? reason : secret_by_content(entry->parent, entry->name, entry->stamp.size);
}

static enum walk_step visit_file(struct surveyor *surveyor, const struct walk_entry *entry,
                                 struct verdict verdict) {
    struct survey *survey = surveyor->survey;
    struct mirror_entry *known = mirror_find(surveyor->mirror, entry->path);
    uint64_t stamp = mirror_stamp(&entry->stamp, survey->started_ms);
    bool untouched = known && stamp != 0 && stamp == known->stamp;
    const char *secret =
        guess_secret(entry, verdict.named || (untouched && !surveyor->mirror->has_included));
    if (secret)
        return keep_home(entry, secret, false);

    struct tally *tally = &folder_of(entry)->tally;
    tally->files++;
    tally->bytes += entry->stamp.size;
    tally->stamps += stamp;
    tally->is_restless |= stamp == 0;
    bool same = untouched || (known && has_same_bytes(entry, known));
    if (known) {
        known->shared = true;
        known->stamp = same ? stamp : 0;
    }
    if (verdict.only_as_tracked && known && known->kind == FILE_NONE) {
        LOCK_SCOPE(&survey->to_send.lock);
        string_list_add(&surveyor->tracked, entry->path);
    }
    if (!same)
        listing_add(&survey->to_send, entry->path, &entry->stamp);
    return WALK_ON;
}

static enum walk_step visit(void *context, const struct walk_entry *entry, struct error *err) {
    struct surveyor *surveyor = context;
    bool is_folder = entry->stamp.kind == FILE_FOLDER;
    struct verdict verdict;
    if (entry_path_is_git(entry->name) || project_is_closed(surveyor->project, entry->path))
        return WALK_PRUNE;
    struct surveyed_folder *folder = folder_of(entry);
    if (!scope_judge(surveyor->scopes, folder->scope, entry->path, is_folder, &verdict, err))
        return WALK_FAIL;
    /* A write under another name gives no notice here, and an --include must be seen to match. */
    bool has_links = !is_folder && entry->stamp.links > 1;
    folder->tally.is_restless |= verdict.named || (has_links && !verdict.ignored_by);
    if (has_links && surveyor->last_ms != 0 && mirror_stamp(&entry->stamp, surveyor->last_ms) == 0)
        surveyor->has_new_link = true;
    if (verdict.ignored_by)
        return keep_home(entry, verdict.ignored_by, true);
    if (entry->stamp.kind == FILE_SPECIAL)
        return keep_home(entry, "a socket, pipe or device", false);
    return is_folder ? WALK_ON : visit_file(surveyor, entry, verdict);
}

static const void *enter(void *context, const struct dir *folder, const char *path,
                         const void *outer) {
    const struct surveyor *surveyor = context;
    return survey_memory_enter(surveyor->memory, surveyor->scopes, folder, path, outer);
}

static bool recall(void *context, const char *path, const void *folder,
                   struct string_list *subfolders) {
    (void)context, (void)path;
    return survey_memory_recall(folder, subfolders);
}

static int compare_kept(const void *a, const void *b) {
    return strcmp(((const struct kept_home *)a)->path, ((const struct kept_home *)b)->path);
}

static bool goes(void *context, const char *path) {
    struct surveyor *surveyor = context;
    const struct mirror_entry *known = mirror_find_near(surveyor->mirror, path, &surveyor->next);
    return known ? known->shared : survey_sends(surveyor->survey, path);
}

/* *is_doubtful asks for another pass, of the whole project. */
static bool survey_once(const struct project *project, const struct string_list *includes,
                        struct survey_memory *memory, struct mirror *mirror, struct survey *out,
                        bool *is_doubtful, struct error *err) {
    survey_free(out);
    out->started_ms = os_now_ms();
    for (size_t i = 0; i < mirror_count(mirror); i++)
        mirror_at(mirror, i)->shared = false;

    struct includes *named = includes_new(project->root, includes);
    struct surveyor surveyor = {
        project,
        scopes_new(project->root, named),
        mirror,
        out,
        .memory = memory,
        .last_ms = survey_memory_begin(memory, project->top, mirror, out->started_ms)};
    const struct walk_hooks hooks = {
        .visit = visit, .enter = enter, .recall = recall, .context = &surveyor};
    bool walked = walk_tree(project->top, &hooks, err);
    struct tally total = survey_memory_end(memory, mirror);
    out->files = total.files;
    out->bytes = total.bytes;
    out->kept = total.kept;
    out->kept_count = total.kept_count;
    *is_doubtful = surveyor.has_new_link;
    if (!walked || *is_doubtful)
        survey_memory_forget(memory);
    includes_list_unmatched(named, &out->unmatched_includes);
    listing_sort(&out->to_send);
    out->ignore_rules = walked ? scopes_describe(surveyor.scopes, goes, &surveyor) : NULL;
    for (size_t i = 0; i < surveyor.tracked.count; i++)
        outside_rules_add_tracked(out->ignore_rules, surveyor.tracked.items[i]);
    string_list_free(&surveyor.tracked);
    out->in_checkout = scopes_checkout_top(surveyor.scopes) != NULL;
    scopes_free(surveyor.scopes);
    includes_free(named);

    if (out->kept_count > 0)
        qsort(out->kept, out->kept_count, sizeof *out->kept, compare_kept);
    return walked;
}

bool survey_changes(const struct project *project, const struct string_list *includes,
                    struct survey_memory *memory, struct mirror *mirror, struct survey *out,
                    struct error *err) {
    AUTO_SURVEY_MEMORY struct survey_memory *own = memory ? NULL : survey_memory_new(false);
    for (bool again = true; again;)
        if (!survey_once(project, includes, memory ? memory : own, mirror, out, &again, err))
            return false;
    return true;
}

bool survey_project(const struct project *project, const struct string_list *includes,
                    struct mirror *mirror, struct survey *out, struct error *err) {
    return survey_changes(project, includes, NULL, mirror, out, err);
}

static int compare_listed(const void *path, const void *file) {
    return strcmp(path, ((const struct listed_file *)file)->path);
}

bool survey_sends(const struct survey *survey, const char *path) {
    const struct listing *files = &survey->to_send;
    return files->count > 0 &&
           bsearch(path, files->files, files->count, sizeof *files->files, compare_listed);
}

void survey_free(struct survey *survey) {
    if (survey->started_ms != 0)
        listing_free(&survey->to_send);
    for (size_t i = 0; i < survey->kept_count; i++)
        free(survey->kept[i].path);
    free(survey->kept);
    string_list_free(&survey->unmatched_includes);
    json_decref(survey->ignore_rules);
    *survey = (struct survey){.to_send = LISTING_EMPTY};
}
