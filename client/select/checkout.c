#include "client/select/checkout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "client/select/git_config.h"
#include "client/select/git_index.h"

struct checkout {
    char *top;
    /* Holds the index. It differs from `store` in a linked worktree. */
    char *own;
    char *store;
    pthread_mutex_t lock;
    bool index_read;
    struct git_index index;
};

/* The real path that a one-line file names after `label`; NULL if there is none. */
static char *read_pointer(const char *folder, const char *name, const char *label) {
    AUTO_FREE char *file = path_join(folder, name);
    AUTO_BUFFER struct buffer line = {0};
    struct file_stamp stamp;
    struct error ignored = {0};
    if (!os_stat(file, &stamp) || stamp.kind != FILE_REGULAR ||
        !file_read(file, 8 * KB, &line, &ignored) || line.size == 0 ||
        !text_starts_with(line.data, label))
        return NULL;
    AUTO_FREE char *target = git_config_path(folder, text_trim(line.data + strlen(label)));
    return os_real_path(target);
}

struct checkout *checkout_open(const char *top) {
    AUTO_FREE char *dot_git = path_join(top, ".git");
    AUTO_FREE char *own = read_pointer(top, ".git", "gitdir:");
    own = own ? own : os_real_path(dot_git);
    AUTO_FREE char *head = own ? path_join(own, "HEAD") : NULL;
    if (!head || !file_exists(head))
        return NULL;

    struct checkout *checkout = memory_alloc(sizeof *checkout);
    char *common = read_pointer(own, "commondir", "");
    checkout->top = text_copy(top);
    checkout->store = common ? common : text_copy(own);
    checkout->own = STEAL(own);
    pthread_mutex_init(&checkout->lock, NULL);
    return checkout;
}

void checkout_close(struct checkout *checkout) {
    if (!checkout)
        return;
    git_index_release(&checkout->index);
    pthread_mutex_destroy(&checkout->lock);
    free(checkout->top);
    free(checkout->own);
    free(checkout->store);
    free(checkout);
}

const char *checkout_store(const struct checkout *checkout) {
    return checkout->store;
}

static char *global_excludes_file(const struct checkout *checkout) {
    const char *settings = os_env("XDG_CONFIG_HOME") ? os_env("XDG_CONFIG_HOME") : "~/.config";
    AUTO_STRINGS struct string_list files = {0};
    if (os_env("GIT_CONFIG_GLOBAL")) {
        string_list_add(&files, os_env("GIT_CONFIG_GLOBAL"));
    } else {
        string_list_format(&files, "%s/git/config", settings);
        string_list_add(&files, "~/.gitconfig");
    }
    string_list_format(&files, "%s/config", checkout->store);

    AUTO_FREE char *value = text_format("%s/git/ignore", settings);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *file = git_config_path(checkout->top, files.items[i]);
        git_config_read(file, "core", "excludesFile", &value);
    }
    return git_config_path(checkout->top, value);
}

static struct ignore *add_rules(struct ignore *outer, const char *folder, const char *file) {
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored = {0};
    return file_read(file, IGNORE_FILE_MOST, &text, &ignored)
               ? ignore_parse(outer, folder, buffer_text(&text), text.size)
               : ignore_share(outer);
}

struct ignore *checkout_excludes(const struct checkout *checkout, const char *folder) {
    AUTO_FREE char *global = global_excludes_file(checkout);
    AUTO_FREE char *local = path_join(checkout->store, "info/exclude");
    AUTO_IGNORE struct ignore *outer = add_rules(NULL, folder, global);
    return add_rules(outer, folder, local);
}

static size_t hash_size_of(const struct checkout *checkout) {
    AUTO_FREE char *config = path_join(checkout->store, "config");
    AUTO_FREE char *format = NULL;
    git_config_read(config, "extensions", "objectFormat", &format);
    return text_equal_any_case(format, "sha256") ? 32 : 20;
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
    AUTO_FREE char *path = path_join(checkout->own, "index");
    AUTO_BUFFER struct buffer bytes = {0};
    size_t hash_size = hash_size_of(checkout);
    git_index_release(&checkout->index);
    if (file_exists(path) && !read_index(path, hash_size, &bytes, &checkout->index, err))
        return false;
    if (!checkout->index.shared)
        return true;

    AUTO_FREE char *shared_path =
        text_format("%s/sharedindex.%s", checkout->own, checkout->index.shared);
    AUTO_BUFFER struct buffer shared_bytes = {0};
    AUTO_GIT_INDEX struct git_index shared = {0};
    return read_index(shared_path, hash_size, &shared_bytes, &shared, err) &&
           (git_index_join(&checkout->index, &shared) || unreadable(path, err));
}

bool checkout_tracks(struct checkout *checkout, const char *path, bool is_folder, bool *out,
                     struct error *err) {
    LOCK_SCOPE(&checkout->lock);
    if (!checkout->index_read && !load_index(checkout, err))
        return false;
    checkout->index_read = true;
    *out = git_index_tracks(&checkout->index, path, is_folder);
    return true;
}
