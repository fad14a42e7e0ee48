#include "client/git/agent_branch.h"

#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"
#include "client/git/commit_guard.h"
#include "client/git/replay.h"
#include "client/git/sent_history.h"

#include <string.h>

struct builder {
    const struct project *project;
    struct object_store store;
    struct home_rules *rules;
    struct sent_history sent;
    struct agent_commits commits;
    /* Sorted; and as keys, those that the branch names as left out. */
    struct string_list discarded;
    json_t *named;
    /* HEAD, or NULL; and the author and subject of its latest commits. */
    char *head;
    char *head_log;
    /* By the host's name for a commit, ours. */
    json_t *made;
    /* The peer's commits on which the agent's go, each as "^NAME". */
    struct buffer bases;
    struct agent_branch *branch;
};

static void builder_free(struct builder *builder) {
    AUTO_FREE char *folder = text_copy(builder->store.folder);
    home_rules_release(&builder->rules);
    object_store_close(&builder->store);
    if (folder)
        remove_tree(folder);
    sent_history_free(&builder->sent);
    agent_commits_free(&builder->commits);
    string_list_free(&builder->discarded);
    free(builder->head);
    free(builder->head_log);
    json_decref(builder->named);
    json_decref(builder->made);
    buffer_free(&builder->bases);
}

static bool ask(const struct builder *builder, struct git_call call, char **out,
                struct error *err) {
    return git_program_ask(builder->store.git, builder->store.top, call, out, err);
}

/* NULL for a commit that the host made up. */
static const char *find_parent(struct builder *builder, const char *name) {
    if (json_object_get(builder->made, name))
        return json_get_text(builder->made, name);
    const char *real = sent_history_find_real(&builder->sent, name);
    git_oid oid;
    if (!real)
        real = name;
    if (!object_id_read(real, &oid) || !object_store_has_commit(&builder->store, &oid))
        return NULL;
    buffer_format(&builder->bases, "^%s\n", real);
    return real;
}

/* A conversation returns its earlier commits again, though the peer may have merged them. */
static bool head_has(const struct builder *builder, const struct agent_commit *commit) {
    const char *text = buffer_text(&commit->text);
    const char *author = strstr(text, "\nauthor ");
    const char *message = strstr(text, "\n\n");
    if (!builder->head_log || !author || !message)
        return false;
    AUTO_FREE char *line = text_format("%.*s %.*s", (int)strcspn(author + 1, "\n"), author + 1,
                                       (int)strcspn(message + 2, "\n"), message + 2);
    return strstr(builder->head_log, line) != NULL;
}

static bool read_tree_of(const struct builder *builder, const char *name, git_index *index,
                         struct error *err) {
    git_oid oid = {0};
    git_commit *commit = NULL;
    git_tree *tree = NULL;
    object_id_read(name, &oid);
    bool read =
        object_store_check(git_commit_lookup(&commit, builder->store.repository, &oid), err) &&
        object_store_check(git_commit_tree(&tree, commit), err) &&
        object_store_check(git_index_read_tree(index, tree), err);
    git_tree_free(tree);
    git_commit_free(commit);
    return read;
}

static bool make_tree(struct builder *builder, const struct agent_commit *commit,
                      const struct string_list *parents, git_oid *out, struct error *err) {
    const struct object_store *store = &builder->store;
    git_index *index = NULL;
    bool made = object_store_check(git_index_new(&index), err) &&
                (parents->count == 0 || read_tree_of(builder, parents->items[0], index, err)) &&
                commit_guard(builder->project, store, builder->rules, commit, index,
                             &builder->branch->hazards, err) &&
                replay_changes(store, commit, index, err) &&
                object_store_check(git_index_write_tree_to(out, index, store->repository), err);
    git_index_free(index);
    return made;
}

/* Returns whether that leaves nothing of a commit that had something. */
static bool leave_out_discarded(const struct builder *builder, struct agent_commit *commit) {
    const struct string_list *discarded = &builder->discarded;
    size_t count = commit->count;
    commit->count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *path = commit->changes[i].path;
        if (!string_list_has_sorted(discarded, path)) {
            commit->changes[commit->count++] = commit->changes[i];
        } else if (!json_object_get(builder->named, path)) {
            json_object_set_new_nocheck(builder->named, path, json_true());
            path_list_add(&builder->branch->left_out, path, "discarded");
        }
    }
    return count > 0 && commit->count == 0;
}

static bool add_commit(struct builder *builder, struct agent_commit *commit, struct error *err) {
    struct agent_branch *branch = builder->branch;
    AUTO_STRINGS struct string_list named = {0};
    AUTO_STRINGS struct string_list parents = {0};
    commit_list_parents(&commit->text, &named);
    const char *first = named.count > 0 ? find_parent(builder, named.items[0]) : NULL;
    if (!first && head_has(builder, commit))
        return true;
    if (!first)
        first = branch->tip ? branch->tip : builder->head;
    if (first)
        string_list_add(&parents, first);
    for (size_t i = 1; first && i < named.count; i++) {
        const char *parent = find_parent(builder, named.items[i]);
        if (parent)
            string_list_add_new(&parents, parent);
    }

    if (leave_out_discarded(builder, commit) && parents.count <= 1) {
        /* Its children go on its parent. */
        if (first)
            json_object_set_new(builder->made, commit->name.text, json_string(first));
        return true;
    }

    AUTO_BUFFER struct buffer text = {0};
    git_oid oid;
    if (!make_tree(builder, commit, &parents, &oid, err))
        return false;
    commit_rewrite(&commit->text, &oid, &parents, &text);
    if (!object_store_write(&builder->store, GIT_OBJECT_COMMIT, &text, &oid, err))
        return false;
    text_replace(&branch->tip, object_id_of(&oid).text);
    json_object_set_new(builder->made, commit->name.text, json_string(branch->tip));
    branch->commits++;
    return true;
}

/* Git checks every object, as fsck does, before any of them enters the peer's repository. */
static bool import(const struct builder *builder, struct error *err) {
    const struct object_store *store = &builder->store;
    AUTO_BUFFER struct buffer revisions = {0};
    AUTO_BUFFER struct buffer pack = {0};
    struct writer to = writer_to_buffer(&pack);
    for (const char *base = buffer_text(&builder->bases); *base; base = strchr(base, '\n') + 1)
        buffer_format(&revisions, "--shallow %.40s\n", base + 1);
    buffer_format(&revisions, "%s%s\n", buffer_text(&builder->bases), builder->branch->tip);
    const struct git_call check = {
        {"index-pack", "--stdin", "--fix-thin", "--strict"}, {"GIT_DIR=."}, .input = &pack};
    const struct git_call take = {{"index-pack", "--stdin", "--fix-thin"}, .input = &pack};
    if (!object_store_pack(store, &revisions, &to, err) ||
        !git_program_run(store->git, store->folder, &check, err))
        return error_prefix(err, "nothing was applied, since git finds fault with the commits");
    return git_program_run(store->git, store->top, &take, err);
}

static bool create_branch(const struct builder *builder, const struct run_record *run,
                          struct error *err) {
    struct agent_branch *branch = builder->branch;
    branch->name = text_format("guestroom/%.8s", run->id);
    AUTO_FREE char *ref = text_format("refs/heads/%s", branch->name);
    AUTO_FREE char *there = NULL;
    branch->existed =
        ask(builder, (struct git_call){.words = {"rev-parse", "--verify", ref}}, &there, err);
    if (branch->existed)
        return text_equal(there, branch->tip) ||
               error_set(err, ERROR_CONFLICT,
                         "the branch %s exists, and holds something else; rename or delete it",
                         branch->name);
    /* The empty old value says that there must be none. */
    const struct git_call create = {
        .words = {"update-ref", "-m", "guestroom apply --commits", ref, branch->tip, ""}};
    return import(builder, err) &&
           git_program_run(builder->store.git, builder->store.top, &create, err);
}

static bool read_head(struct builder *builder, struct error *err) {
    const struct git_call log = {.words = {"log", "-1000", "--no-show-signature", "--date=raw",
                                           "--format=author %an <%ae> %ad %B", "HEAD", "--"}};
    if (!ask(builder, (struct git_call){.words = {"rev-parse", "--verify", "HEAD"}}, &builder->head,
             err))
        return err->code == ERROR_CORRUPT_STATE;
    buffer_format(&builder->bases, "^%s\n", builder->head);
    return ask(builder, log, &builder->head_log, err);
}

bool agent_branch_make(const struct project *project, const struct run_record *run,
                       struct agent_branch *out, struct error *err) {
    AUTO_FREE char *path = commits_file_path(project, run->id);
    AUTO_FREE char *scratch = path_join(project->folder, "git/incoming");
    AUTO_FREE char *sent = sent_history_folder(project, run->slot);
    if (!file_exists(path))
        return error_set(err, ERROR_NOT_FOUND,
                         "run %s returned no commits; ask the agent to commit, or take its edits "
                         "with `guestroom apply`",
                         run->id);
    AUTO(builder_free)
    struct builder builder = {
        .project = project, .named = json_object(), .made = json_object(), .branch = out};
    remove_tree(scratch);
    if (!sent_history_load(sent, &builder.sent, err) ||
        !object_store_find(project, "--commits", &builder.store, err) ||
        !object_store_open(&builder.store, scratch, err) || !read_head(&builder, err) ||
        !commits_file_read(path, &builder.store, &builder.commits, err) ||
        !commits_file_list_discarded(project, run->id, &builder.discarded, err))
        return false;
    string_list_sort(&builder.discarded);
    builder.rules = home_rules_new(project, &run->includes, &builder.store);
    for (size_t i = 0; i < builder.commits.count; i++)
        if (!add_commit(&builder, &builder.commits.items[i], err))
            return false;
    return !out->tip || create_branch(&builder, run, err);
}

void agent_branch_free(struct agent_branch *branch) {
    free(branch->name);
    free(branch->tip);
    path_list_free(&branch->hazards);
    path_list_free(&branch->left_out);
}
