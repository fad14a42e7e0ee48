#include "server/git/git_folder.h"

#include "base/file.h"
#include "base/text.h"
#include "server/run/folders.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/walk.h"

#include <inttypes.h>

char *git_folder_file(const char *workspace, const char *list, int64_t number) {
    return text_format("%s/%s/%" PRId64, workspace, list, number);
}

int64_t git_folder_count(const char *workspace, const char *list, uint64_t *bytes) {
    for (int64_t count = 0;; count++) {
        AUTO_FREE char *path = git_folder_file(workspace, list, count + 1);
        struct file_stamp stamp;
        if (!os_stat(path, &stamp))
            return count;
        if (bytes)
            *bytes += stamp.disk_bytes;
    }
}

void git_folder_discard(const char *workspace, const char *name) {
    AUTO_FREE char *path = path_join(workspace, name);
    folder_discard(path);
}

static enum walk_step add_size(void *sum, const struct walk_entry *entry, struct error *err) {
    *(_Atomic uint64_t *)sum += entry->stamp.disk_bytes;
    if (strlen(entry->path) <= ENTRY_PATH_MOST)
        return WALK_ON;
    error_format(err, ERROR_TOO_LARGE, "a path is too long");
    return WALK_FAIL;
}

uint64_t git_folder_measure(const char *workspace) {
    AUTO_FREE char *path = path_join(workspace, GIT_REPOSITORY);
    AUTO_DIR struct dir *repository = dir_open(path);
    _Atomic uint64_t sum = 0;
    struct error err;
    if (repository &&
        !walk_tree(repository, &(struct walk_hooks){add_size, .context = (void *)&sum}, &err)) {
        folder_discard(path);
        sum = 0;
    }
    uint64_t bytes = sum;
    git_folder_count(workspace, GIT_HISTORY, &bytes);
    git_folder_count(workspace, GIT_UNAPPLIED, &bytes);
    return bytes;
}
