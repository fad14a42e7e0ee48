#include "client/git/history_part.h"

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "transfer/git_formats.h"

#include <string.h>

struct part {
    const struct project *project;
    const struct object_store *store;
    struct commit_filter *filter;
    struct sent_history *sent;
    /* Lines of "NAME OBJECT [WHAT-A-TAG-NAMES]". */
    struct string_list refs;
    /* NULL for a detached HEAD, and on a branch with no commit. */
    char *branch;
    char *head;
    /* As the record's `told` is to be. */
    json_t *now;
    struct buffer lines;
};

static void part_free(struct part *part) {
    string_list_free(&part->refs);
    free(part->branch);
    free(part->head);
    json_decref(part->now);
    buffer_free(&part->lines);
}

static bool ask(const struct part *part, struct git_call call, char **out, struct error *err) {
    return git_program_ask(part->store->git, part->store->top, call, out, err);
}

static bool read_refs(struct part *part, struct error *err) {
    AUTO_FREE char *listing = NULL;
    struct error one_may_fail;
    bool on_branch = ask(part, (struct git_call){.words = {"symbolic-ref", "-q", "HEAD"}},
                         &part->branch, &one_may_fail);
    if (!ask(part, (struct git_call){.words = {"rev-parse", "--verify", "HEAD"}}, &part->head,
             err) &&
        !on_branch)
        return false;
    if (!ask(part,
             (struct git_call){.words = {"for-each-ref",
                                         "--format=%(refname) %(objectname) %(*objectname)",
                                         "refs/heads", "refs/remotes", "refs/tags"}},
             &listing, err))
        return false;
    string_list_split(&part->refs, listing, "\n");
    return true;
}

/* In a cut history, a tag goes only if a branch brings its commit. */
static bool add_commits(const struct part *part, struct error *err) {
    AUTO_STRINGS struct string_list tips = {0};
    if (part->head)
        string_list_add(&tips, part->head);
    for (size_t i = 0; i < part->refs.count; i++) {
        const char *line = part->refs.items[i];
        const char *last = strrchr(line, ' ');
        git_oid oid;
        if (last && (part->filter->depth == 0 || !text_starts_with(line, "refs/tags/")) &&
            !json_object_get(part->sent->commits, last + 1) && object_id_read(last + 1, &oid) &&
            object_store_has_commit(part->store, &oid))
            string_list_add(&tips, last + 1);
    }
    return commit_filter_add(part->filter, &tips, err);
}

static bool point_tag_at(const struct object_store *store, const char *commit, git_oid *tag,
                         struct error *err) {
    AUTO_BUFFER struct buffer real = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (!object_store_read(store, tag, GIT_OBJECT_TAG, &real, err))
        return false;
    const char *rest = strstr(buffer_text(&real), "\ntag ");
    if (!rest)
        return error_set(err, ERROR_CORRUPT_STATE, "a tag is damaged; see `git fsck`");
    buffer_format(&text, "object %s\ntype commit", commit);
    buffer_add(&text, rest, real.size - (size_t)(rest - real.data));
    return object_store_check(git_odb_hash(tag, text.data, text.size, GIT_OBJECT_TAG), err) &&
           (git_odb_exists(store->odb, tag) ||
            object_store_write(store, GIT_OBJECT_TAG, &text, tag, err));
}

/* Returns whether the host has yet to be told. */
static bool note(struct part *part, const char *name, const char *value) {
    json_object_set_new(part->now, name, json_text(value));
    return !text_equal(json_get_text(part->sent->told, name), value);
}

static bool add_ref(struct part *part, const char *line, struct error *err) {
    AUTO_FREE char *name = text_copy_part(line, strcspn(line, " "));
    const char *object = line + strlen(name);
    const char *real = strrchr(line, ' ');
    const char *commit = real ? json_get_text(part->sent->commits, real + 1) : NULL;
    git_oid oid;
    if (!object_id_read(commit, &oid) || !utf8_is_valid(name, strlen(name)))
        return true;
    bool is_tag_object = real != object;
    if (is_tag_object && object_id_read(object + 1, &oid) &&
        !point_tag_at(part->store, commit, &oid, err))
        return false;
    struct object_id id = object_id_of(&oid);
    if (!note(part, name, id.text))
        return true;
    buffer_format(&part->lines, "ref %s %s\n", id.text, name);
    if (is_tag_object)
        buffer_format(&part->filter->revisions, "%s\n", id.text);
    return true;
}

static void add_gone_refs(struct part *part) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (part->sent->told, name, value)
        if (text_starts_with(name, "refs/") && !json_object_get(part->now, name))
            buffer_format(&part->lines, "ref - %s\n", name);
}

/* From a copy of the index and into our own store, so that nothing of the checkout is written. */
static bool write_staged_tree(const struct part *part, char **out, struct error *err) {
    AUTO_FREE char *found = NULL;
    if (!ask(part, (struct git_call){.words = {"rev-parse", "--absolute-git-dir"}}, &found, err))
        return false;
    AUTO_FREE char *index = path_join(found, "index");
    AUTO_FREE char *copy = path_join(part->store->folder, "index");
    AUTO_FREE char *use_copy = text_format("GIT_INDEX_FILE=%s", copy);
    AUTO_FREE char *use_store = text_format("GIT_OBJECT_DIRECTORY=%s/objects", part->store->folder);
    AUTO_BUFFER struct buffer bytes = {0};
    if (file_exists(index) && !(file_read(index, 1000 * MB, &bytes, err) &&
                                file_replace(copy, bytes.data, bytes.size, SURVIVE_CRASH, err)))
        return false;
    const struct git_call call = {{"-c", "core.splitIndex=false", "write-tree"},
                                  .variables = {use_copy, use_store}};
    bool written = ask(part, call, out, err);
    os_remove_file(copy);
    return written;
}

static bool find_staged(const struct part *part, git_oid *out, struct error *err) {
    AUTO_FREE char *name = NULL;
    if (!write_staged_tree(part, &name, err)) {
        if (err->code != ERROR_CORRUPT_STATE ||
            !ask(part, (struct git_call){.words = {"rev-parse", "HEAD^{tree}"}}, &name, err))
            return false;
        project_notify(part->project, "what is staged is not sent, since git can make no tree of "
                                      "it, as during a merge with conflicts");
    }
    git_oid tree = {0};
    object_id_read(name, &tree);
    return tree_filter_apply(&part->filter->trees, &tree, out, err) &&
           (!git_oid_is_zero(out) ||
            object_store_write(part->store, GIT_OBJECT_TREE, &(struct buffer){0}, out, err));
}

static bool add_head_and_staged(struct part *part, struct error *err) {
    const char *commit = part->head ? json_get_text(part->sent->commits, part->head) : NULL;
    const char *head = part->branch            ? part->branch
                       : text_is_empty(commit) ? "refs/heads/main"
                                               : commit;
    bool is_elsewhere = note(part, "HEAD", head);
    bool has_moved = !text_equal(part->head, part->sent->head);
    git_oid tree;
    if (!find_staged(part, &tree, err))
        return false;
    struct object_id staged = object_id_of(&tree);
    if (!note(part, "staged", staged.text) && !is_elsewhere && !has_moved)
        return true;
    if (is_elsewhere || has_moved)
        buffer_format(&part->lines, "head %s\n", head);
    buffer_format(&part->lines, "staged %s\n", staged.text);
    buffer_format(&part->filter->revisions, "%s\n", staged.text);
    const char *before = json_get_text(part->sent->told, "staged");
    if (before)
        buffer_format(&part->filter->revisions, "^%s\n", before);
    return true;
}

static bool write_pack(const struct part *part, const struct writer *to, struct error *err) {
    AUTO_BUFFER struct buffer revisions = {0};
    for (size_t i = 0; i < part->sent->cuts.count; i++)
        buffer_format(&revisions, "--shallow %s\n", part->sent->cuts.items[i]);
    buffer_add_text(&revisions, buffer_text(&part->filter->revisions));
    return object_store_pack(part->store, &revisions, to, err);
}

/* A new tag must not bring along a commit that went earlier. */
static void exclude_earlier_tag_targets(const struct part *part, struct buffer *out) {
    for (size_t i = 0; i < part->refs.count; i++) {
        const char *line = part->refs.items[i];
        const char *last = strrchr(line, ' ');
        AUTO_FREE char *name = text_copy_part(line, strcspn(line, " "));
        const char *commit = last ? json_get_text(part->sent->commits, last + 1) : NULL;
        if (!text_is_empty(commit) && last != strchr(line, ' ') &&
            !json_object_get(part->sent->told, name))
            buffer_format(out, "^%s\n", commit);
    }
}

bool history_part_write(const struct project *project, struct commit_filter *filter,
                        struct sent_history *sent, const struct writer *to, struct error *err) {
    AUTO(part_free)
    struct part part = {project, filter->trees.store, filter, sent, .now = json_object()};
    if (!read_refs(&part, err))
        return false;
    exclude_earlier_tag_targets(&part, &filter->revisions);
    if (!add_commits(&part, err))
        return false;
    for (size_t i = 0; i < filter->cuts.count; i++)
        buffer_format(&part.lines, "shallow %s\n", filter->cuts.items[i]);
    for (size_t i = 0; i < part.refs.count; i++)
        if (!add_ref(&part, part.refs.items[i], err))
            return false;
    add_gone_refs(&part);
    if (!add_head_and_staged(&part, err))
        return false;
    if (part.lines.size == 0 && filter->count == 0)
        return true;

    string_list_add_all(&sent->cuts, &filter->cuts);
    text_replace(&sent->head, part.head);
    json_decref(sent->told);
    sent->told = STEAL(part.now);
    buffer_add_byte(&part.lines, '\n');
    AUTO_FREE char *first = text_format(HISTORY_PART_NAME " %d\n", GIT_FORMATS_VERSION);
    return writer_write(to, first, strlen(first), err) &&
           writer_write(to, part.lines.data, part.lines.size, err) && write_pack(&part, to, err);
}
