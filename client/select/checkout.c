#include "client/select/checkout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "client/select/git_index.h"
#include "client/select/git_settings.h"
#include "transfer/git_library.h"

#include <errno.h>

struct checkout {
    struct git_folders folders;
    struct git_settings settings;
    /* Names that differ only in case are one file, both to git and on this disk. */
    bool any_case;
    pthread_mutex_t lock;
    bool index_read;
    struct git_index index;
    /* Opened only for what a sparse checkout has left out. */
    git_repository *repository;
};

static char *path_from(const char *folder, const char *path) {
    bool absolute = *path == '/' || (*path && path[1] == ':');
    return absolute ? text_copy(path) : path_join(folder, path);
}

static bool has(const char *folder, const char *name) {
    AUTO_FREE char *path = path_join(folder, name);
    return file_exists(path);
}

/* Fails for a pipe or a device, which could be read for ever. */
static bool read_plain_file(const char *path, size_t most, struct buffer *out) {
    struct file_stamp stamp;
    struct error ignored;
    return os_stat(path, &stamp) && stamp.kind == FILE_REGULAR &&
           file_read(path, most, out, &ignored) && out->size > 0;
}

/* The path that a one-line file names after `label`, real if it exists; NULL if there is none. */
static char *read_pointer(const char *folder, const char *name, const char *label) {
    AUTO_FREE char *file = path_join(folder, name);
    AUTO_BUFFER struct buffer line = {0};
    if (!read_plain_file(file, 8 * KB, &line) || !text_starts_with(line.data, label))
        return NULL;
    AUTO_FREE char *target = path_from(folder, text_trim(line.data + strlen(label)));
    char *real = os_real_path(target);
    return real ? real : STEAL(target);
}

struct checkout *checkout_open(const char *top) {
    AUTO_FREE char *dot_git = path_join(top, ".git");
    char *own = read_pointer(top, ".git", "gitdir:");
    if (!own && !(has(dot_git, "HEAD") && (own = os_real_path(dot_git))))
        return NULL;

    struct checkout *checkout = memory_alloc(sizeof *checkout);
    char *common = read_pointer(own, "commondir", "");
    checkout->folders = (struct git_folders){text_copy(top), own, common ? common : text_copy(own)};
    pthread_mutex_init(&checkout->lock, NULL);
    return checkout;
}

void checkout_close(struct checkout *checkout) {
    if (!checkout)
        return;
    git_repository_free(checkout->repository);
    git_index_release(&checkout->index);
    pthread_mutex_destroy(&checkout->lock);
    free(checkout->settings.excludes_file);
    free(checkout->folders.top);
    free(checkout->folders.own);
    free(checkout->folders.store);
    free(checkout);
}

bool checkout_is_sound(const struct checkout *checkout) {
    const struct git_folders *folders = &checkout->folders;
    return has(folders->own, "HEAD") && has(folders->store, "objects") &&
           has(folders->store, "refs");
}

const char *checkout_store(const struct checkout *checkout) {
    return checkout->folders.store;
}

static char *global_excludes_file(const struct checkout *checkout) {
    if (checkout->settings.excludes_file)
        return path_from(checkout->folders.top, checkout->settings.excludes_file);
    if (os_env("XDG_CONFIG_HOME"))
        return path_join(os_env("XDG_CONFIG_HOME"), "git/ignore");
    /* Git prefers HOME on Windows too. */
    AUTO_FREE char *home = os_env("HOME") ? text_copy(os_env("HOME")) : os_user_home();
    return home ? path_join(home, ".config/git/ignore") : NULL;
}

/* Git takes a missing file, or one such as /dev/null, for an empty one. */
static bool add_rules(struct folder_rules *rules, const char *folder, const char *file,
                      struct error *err) {
    AUTO_FREE char *real = file ? os_real_path(file) : NULL;
    AUTO_BUFFER struct buffer text = {0};
    struct file_stamp stamp;
    if (file && !real && errno == EACCES)
        return error_system(err, "cannot read %s", file);
    if (!real || !os_stat(real, &stamp) || stamp.kind != FILE_REGULAR)
        return true;
    if (!file_read(file, IGNORE_FILE_MOST, &text, err))
        return false;
    folder_rules_add(rules, folder, text.data, text.size);
    return true;
}

bool checkout_load(struct checkout *checkout, const char *untrusted, const char *folder,
                   struct folder_rules *rules, struct error *err) {
    if (!git_settings_read(&checkout->folders, untrusted, &checkout->settings, err))
        return false;
    bool ignore_case = checkout->settings.ignore_case;
    checkout->any_case = ignore_case && has(checkout->folders.top, ".GIT");
    AUTO_FREE char *global = global_excludes_file(checkout);
    AUTO_FREE char *local = path_join(checkout->folders.store, "info/exclude");
    folder_rules_start_repository(rules, ignore_case ? ignore_any_case() : NULL);
    return add_rules(rules, folder, global, err) && add_rules(rules, folder, local, err);
}

static bool unreadable(const char *path, struct error *err) {
    return error_set(err, ERROR_CORRUPT_STATE,
                     "cannot tell which files git tracks: %s is damaged, or of a form that this "
                     "version does not know; see what `git status` says",
                     path);
}

static bool read_index(const char *path, size_t hash_size, struct buffer *bytes,
                       struct git_index *out, struct error *err) {
    return file_read(path, GB, bytes, err) &&
           (git_index_parse((struct span){bytes->data, bytes->size}, hash_size, out) ||
            unreadable(path, err));
}

static bool load_index(struct checkout *checkout, struct error *err) {
    AUTO_FREE char *path = path_join(checkout->folders.own, "index");
    AUTO_BUFFER struct buffer bytes = {0};
    size_t hash_size = checkout->settings.sha256 ? 32 : 20;
    git_index_release(&checkout->index);
    if (file_exists(path) && !read_index(path, hash_size, &bytes, &checkout->index, err))
        return false;
    if (!checkout->index.shared)
        return true;

    AUTO_FREE char *shared_path =
        text_format("%s/sharedindex.%s", checkout->folders.own, checkout->index.shared);
    AUTO_BUFFER struct buffer shared_bytes = {0};
    AUTO_GIT_INDEX struct git_index shared = {0};
    return read_index(shared_path, hash_size, &shared_bytes, &shared, err) &&
           (git_index_join(&checkout->index, &shared) || unreadable(path, err));
}

static bool need_index(struct checkout *checkout, struct error *err) {
    if (checkout->index_read)
        return true;
    if (!load_index(checkout, err))
        return false;
    if (checkout->any_case) {
        for (size_t i = 0; i < checkout->index.paths.count; i++)
            text_lower(checkout->index.paths.items[i]);
        string_list_sort(&checkout->index.paths);
    }
    return checkout->index_read = true;
}

static bool is_listed(const struct checkout *checkout, const char *path, bool is_folder) {
    AUTO_FREE char *lower = checkout->any_case ? text_lower(text_copy(path)) : NULL;
    return git_index_tracks(&checkout->index, lower ? lower : path, is_folder);
}

/* A sparse index lists a folder that was left out, and nothing in it. */
static bool is_in_sparse_folder(const struct checkout *checkout, const char *path) {
    for (const char *end = path; checkout->settings.sparse && (end = strchr(end, '/'));) {
        AUTO_FREE char *folder = text_copy_part(path, (size_t)(++end - path));
        if (is_listed(checkout, folder, false))
            return true;
    }
    return false;
}

/* Looks in the last commit, with libgit2: git would fetch what a partial clone lacks, by whatever
 * command the repository names. `text` may be NULL. */
static bool find_committed(struct checkout *checkout, const char *path, bool *found,
                           struct buffer *text, struct error *err) {
    git_library_start();
    git_object *tree = NULL;
    git_tree_entry *entry = NULL;
    git_blob *blob = NULL;
    bool read = (checkout->repository ||
                 git_repository_open_bare(&checkout->repository, checkout->folders.own) == 0) &&
                git_revparse_single(&tree, checkout->repository, "HEAD^{tree}") == 0;
    *found = read && git_tree_entry_bypath(&entry, (git_tree *)tree, path) == 0;
    if (*found && text && git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        read = git_blob_lookup(&blob, checkout->repository, git_tree_entry_id(entry)) == 0;
    if (blob)
        buffer_add(text, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob));
    git_blob_free(blob);
    git_tree_entry_free(entry);
    git_object_free(tree);
    return read || error_set(err, ERROR_CORRUPT_STATE,
                             "cannot look up %s, which lies outside the sparse checkout: %s; take "
                             "it in with `git sparse-checkout add`",
                             path, git_library_cause());
}

bool checkout_tracks(struct checkout *checkout, const char *path, bool is_folder, bool *out,
                     struct error *err) {
    LOCK_SCOPE(&checkout->lock);
    if (!need_index(checkout, err))
        return false;
    *out = is_listed(checkout, path, is_folder);
    return !is_in_sparse_folder(checkout, path) || find_committed(checkout, path, out, NULL, err);
}

bool checkout_read_left_out(struct checkout *checkout, const char *path, struct buffer *out,
                            struct error *err) {
    if (!checkout->settings.sparse)
        return true;
    LOCK_SCOPE(&checkout->lock);
    if (!need_index(checkout, err))
        return false;
    bool found = is_listed(checkout, path, false) || is_in_sparse_folder(checkout, path);
    return !found || find_committed(checkout, path, &found, out, err);
}

const struct string_list *checkout_list_tracked(struct checkout *checkout) {
    LOCK_SCOPE(&checkout->lock);
    struct error damaged;
    return !checkout->settings.sparse && need_index(checkout, &damaged) ? &checkout->index.paths
                                                                        : NULL;
}
