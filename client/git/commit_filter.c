#include "client/git/commit_filter.h"

#include "base/text.h"

#include <string.h>

struct commit {
    struct buffer text;
    git_oid tree;
    struct string_list parents;
};

static void commit_free(struct commit *commit) {
    buffer_free(&commit->text);
    string_list_free(&commit->parents);
}

static bool read_commit(const struct object_store *store, const char *name, struct commit *out,
                        struct error *err) {
    git_oid oid = {0};
    object_id_read(name, &oid);
    if (!object_store_read(store, &oid, GIT_OBJECT_COMMIT, &out->text, err))
        return false;
    commit_list_parents(&out->text, &out->parents);
    return (text_starts_with(out->text.data, "tree ") &&
            object_id_read(out->text.data + strlen("tree "), &out->tree)) ||
           error_set(err, ERROR_CORRUPT_STATE, "commit %s is damaged; see `git fsck`", name);
}

/* A shallow clone lacks some parents. */
static void choose(const struct commit_filter *filter, const struct string_list *names,
                   json_t *chosen, struct string_list *queue) {
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        git_oid oid;
        if (json_object_get(chosen, name) || json_object_get(filter->sent_as, name) ||
            !object_id_read(name, &oid) || !git_odb_exists(filter->trees.store->odb, &oid))
            continue;
        json_object_set_new(chosen, name, json_null());
        string_list_add(queue, name);
    }
}

/* Breadth first. `chosen` gets each commit's parents, by its name. */
static bool choose_all(const struct commit_filter *filter, const struct string_list *tips,
                       json_t *chosen, struct string_list *queue, struct error *err) {
    choose(filter, tips, chosen, queue);
    size_t at = 0;
    for (int64_t depth = 1; at < queue->count; depth++)
        for (size_t end = queue->count; at < end; at++) {
            AUTO(commit_free) struct commit commit = {0};
            if (!read_commit(filter->trees.store, queue->items[at], &commit, err))
                return false;
            json_object_set_new(chosen, queue->items[at], json_from_strings(&commit.parents));
            if (depth != filter->depth)
                choose(filter, &commit.parents, chosen, queue);
        }
    return true;
}

/* Returns whether one of them does not go. That one keeps its name, as in a shallow clone. */
static bool rename_parents(struct commit_filter *filter, const json_t *chosen,
                           const struct string_list *real, struct string_list *out) {
    bool is_cut = false;
    for (size_t i = 0; i < real->count; i++) {
        const char *sent = json_get_text(filter->sent_as, real->items[i]);
        const char *name = sent ? sent : real->items[i];
        is_cut = is_cut || !sent;
        if (*name)
            string_list_add_new(out, name);
        if (sent && *sent && !json_object_get(chosen, real->items[i]))
            buffer_format(&filter->revisions, "^%s\n", sent);
    }
    return is_cut;
}

static bool lists_equal(const struct string_list *a, const struct string_list *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = text_equal(a->items[i], b->items[i]);
    return equal;
}

/* For a project in a folder: what stands for a commit that leaves it alone, else NULL. */
static bool find_stand_in(const struct object_store *store, const git_oid *tree,
                          const struct string_list *parents, bool is_cut, const char **out,
                          struct error *err) {
    AUTO(commit_free) struct commit parent = {0};
    if (git_oid_is_zero(tree) && (is_cut || parents->count == 0))
        *out = "";
    if (is_cut || parents->count != 1)
        return true;
    if (!read_commit(store, parents->items[0], &parent, err))
        return false;
    if (git_oid_equal(tree, &parent.tree))
        *out = parents->items[0];
    return true;
}

static bool filter_commit(struct commit_filter *filter, const json_t *chosen, const char *name,
                          struct error *err) {
    const struct object_store *store = filter->trees.store;
    AUTO(commit_free) struct commit real = {0};
    AUTO(commit_free) struct commit sent = {0};
    if (!read_commit(store, name, &real, err) ||
        !tree_filter_apply(&filter->trees, &real.tree, &sent.tree, err))
        return false;
    bool is_cut = rename_parents(filter, chosen, &real.parents, &sent.parents);
    const char *stand_in = NULL;
    if (*store->prefix && !find_stand_in(store, &sent.tree, &sent.parents, is_cut, &stand_in, err))
        return false;
    if (stand_in) {
        json_object_set_new(filter->sent_as, name, json_string(stand_in));
        return true;
    }
    if (git_oid_is_zero(&sent.tree) &&
        !object_store_write(store, GIT_OBJECT_TREE, &(struct buffer){0}, &sent.tree, err))
        return false;

    git_oid oid = {0};
    object_id_read(name, &oid);
    if (!git_oid_equal(&real.tree, &sent.tree) || !lists_equal(&real.parents, &sent.parents)) {
        commit_rewrite(&real.text, &sent.tree, &sent.parents, &sent.text);
        filter->renamed = true;
        if (!object_store_write(store, GIT_OBJECT_COMMIT, &sent.text, &oid, err))
            return false;
    }
    struct object_id id = object_id_of(&oid);
    json_object_set_new(filter->sent_as, name, json_string(id.text));
    buffer_format(&filter->revisions, "%s\n", id.text);
    if (is_cut)
        string_list_add(&filter->cuts, id.text);
    filter->count++;
    return true;
}

/* A chosen parent that has not been filtered yet, or NULL. */
static const char *find_waiting_parent(const struct commit_filter *filter, const json_t *chosen,
                                       const char *name) {
    const json_t *parents = json_object_get(chosen, name);
    for (size_t i = 0; i < json_array_size(parents); i++) {
        const char *parent = json_string_value(json_array_get(parents, i));
        if (json_object_get(chosen, parent) && !json_object_get(filter->sent_as, parent))
            return parent;
    }
    return NULL;
}

bool commit_filter_add(struct commit_filter *filter, const struct string_list *tips,
                       struct error *err) {
    AUTO_JSON json_t *chosen = json_object();
    AUTO_STRINGS struct string_list stack = {0};
    if (!choose_all(filter, tips, chosen, &stack, err))
        return false;
    while (stack.count > 0) {
        const char *name = stack.items[stack.count - 1];
        const char *parent = find_waiting_parent(filter, chosen, name);
        if (parent) {
            string_list_add(&stack, parent);
            continue;
        }
        if (!json_object_get(filter->sent_as, name) && !filter_commit(filter, chosen, name, err))
            return false;
        stack.count--;
        free(STEAL(stack.items[stack.count]));
    }
    return true;
}

void commit_filter_free(struct commit_filter *filter) {
    tree_filter_free(&filter->trees);
    buffer_free(&filter->revisions);
    string_list_free(&filter->cuts);
}
