#include "client/git/object_store.h"

#include "base/file.h"
#include "base/text.h"
#include "client/select/checkout.h"
#include "client/select/scope.h"

#include <string.h>

enum { ID_DIGITS = sizeof(struct object_id) - 1 };

bool object_store_find(const struct project *project, const char *purpose, struct object_store *out,
                       struct error *err) {
    struct includes *none = includes_new(project->root, &(struct string_list){0});
    struct scopes *scopes = scopes_new(project->root, none);
    scope_enter(scopes, project->top, "", NULL);
    out->top = text_copy(scopes_checkout_top(scopes));
    scopes_free(scopes);
    includes_free(none);
    if (!out->top)
        return error_set(err, ERROR_USAGE, "%s needs a git checkout, and %s is in none", purpose,
                         project->root);
    out->git = git_program_find(out->top);
    if (!out->git)
        return error_set(err, ERROR_USAGE,
                         "%s needs the git program, which is not on PATH; install it", purpose);
    const char *below = project->root + strlen(out->top);
    out->prefix = text_copy(below + (*below == '/'));
    struct checkout *checkout = checkout_open(out->top);
    out->objects = path_join(checkout ? checkout_store(checkout) : out->top, "objects");
    checkout_close(checkout);

    AUTO_FREE char *format = NULL;
    return git_program_ask(out->git, out->top,
                           (struct git_call){.words = {"rev-parse", "--show-object-format"}},
                           &format, err) &&
           (!text_equal(format, "sha256") ||
            error_set(err, ERROR_USAGE, "%s does not work with a SHA-256 repository", purpose));
}

static bool put_text(const char *folder, const char *name, const char *text, struct error *err) {
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *line = text_format("%s\n", text);
    return folder_make(parent, err) && file_replace(path, line, strlen(line), SURVIVE_CRASH, err);
}

bool object_store_open(struct object_store *store, const char *folder, struct error *err) {
    git_library_start();
    git_odb_free(STEAL(store->odb));
    git_repository_free(STEAL(store->repository));
    text_replace(&store->folder, folder);
    AUTO_FREE char *refs = path_join(folder, "refs");
    return folder_make(refs, err) && put_text(folder, "HEAD", "ref: refs/heads/main", err) &&
           put_text(folder, "objects/info/alternates", store->objects, err) &&
           object_store_check(git_repository_open_bare(&store->repository, folder), err) &&
           object_store_check(git_repository_odb(&store->odb, store->repository), err);
}

void object_store_close(struct object_store *store) {
    git_odb_free(store->odb);
    git_repository_free(store->repository);
    free(store->git);
    free(store->top);
    free(store->prefix);
    free(store->objects);
    free(store->folder);
    *store = (struct object_store){0};
}

struct object_id object_id_of(const git_oid *oid) {
    struct object_id id;
    git_oid_tostr(id.text, sizeof id.text, oid);
    return id;
}

bool object_id_read(const char *text, git_oid *out) {
    return text && strspn(text, "0123456789abcdef") == ID_DIGITS &&
           git_oid_fromstrn(out, text, ID_DIGITS) == 0;
}

bool object_store_check(int status, struct error *err) {
    return status >= 0 || error_set(err, ERROR_CORRUPT_STATE, "%s", git_library_cause());
}

bool object_store_read(const struct object_store *store, const git_oid *oid, git_object_t type,
                       struct buffer *out, struct error *err) {
    git_odb_object *object = NULL;
    if (!object_store_check(git_odb_read(&object, store->odb, oid), err))
        return false;
    bool fits = git_odb_object_type(object) == type;
    if (fits)
        buffer_add(out, git_odb_object_data(object), git_odb_object_size(object));
    git_odb_object_free(object);
    return fits || error_set(err, ERROR_CORRUPT_STATE, "object %s is no %s", object_id_of(oid).text,
                             git_object_type2string(type));
}

bool object_store_write(const struct object_store *store, git_object_t type,
                        const struct buffer *bytes, git_oid *out, struct error *err) {
    return object_store_check(git_odb_write(out, store->odb, buffer_text(bytes), bytes->size, type),
                              err);
}

bool object_store_has_commit(const struct object_store *store, const git_oid *oid) {
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    return git_odb_read_header(&size, &type, store->odb, oid) == 0 && type == GIT_OBJECT_COMMIT;
}

bool object_store_pack(const struct object_store *store, const struct buffer *revisions,
                       const struct writer *to, struct error *err) {
    const struct git_call call = {{"pack-objects", "--revs", "--thin", "--delta-base-offset",
                                   "--no-use-bitmap-index", "--stdout", "-q"},
                                  {"GIT_DIR=."},
                                  revisions,
                                  to};
    return git_program_run(store->git, store->folder, &call, err);
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

void commit_list_parents(const struct buffer *commit, struct string_list *out) {
    git_oid parent;
    for (const char *line = next_line(buffer_text(commit));
         text_starts_with(line, "parent ") && object_id_read(line + strlen("parent "), &parent);
         line = next_line(line))
        string_list_add(out, object_id_of(&parent).text);
}

void commit_rewrite(const struct buffer *commit, const git_oid *tree,
                    const struct string_list *parents, struct buffer *out) {
    buffer_format(out, "tree %s\n", object_id_of(tree).text);
    for (size_t i = 0; i < parents->count; i++)
        buffer_format(out, "parent %s\n", parents->items[i]);
    const char *line = buffer_text(commit);
    for (bool dropped = true; *line && *line != '\n'; line = next_line(line)) {
        if (*line != ' ')
            dropped = text_starts_with(line, "tree ") || text_starts_with(line, "parent ") ||
                      text_starts_with(line, "gpgsig") || text_starts_with(line, "mergetag ");
        if (!dropped)
            buffer_add(out, line, (size_t)(next_line(line) - line));
    }
    buffer_add(out, line, commit->size - (size_t)(line - buffer_text(commit)));
}
