#include "client/project_sweep.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "client/history_file.h"
#include "client/project.h"

#include <errno.h>

enum { SWEEP_EVERY_MS = 60 * 60 * 1000, PART_LIFE_MS = 24 * SWEEP_EVERY_MS };

static bool is_gone(const char *root) {
    struct file_stamp stamp;
    return root && !os_stat(root, &stamp) && (errno == ENOENT || errno == ENOTDIR);
}

static bool is_dead(const char *folder) {
    AUTO_FREE char *path = path_join(folder, HISTORY_FILE);
    AUTO(history_free) struct history history = {0};
    AUTO_STRINGS struct string_list pending = {0};
    struct error unreadable;
    if (!history_file_load(path, &history, &unreadable))
        return false;
    for (const struct run_record *run = history.latest; run; run = run->earlier)
        if (run_record_may_hold_edits(run))
            return false;
    AUTO_FREE char *root = history_file_root(&history);
    project_list_pending(folder, &pending);
    /* A half-done apply's journal holds the user's own versions. */
    return is_gone(root) && pending.count == 0 && !history.applying.journal;
}

static void remove_old_parts(const char *folder) {
    AUTO_STRINGS struct string_list names = {0};
    struct error unreadable;
    if (!folder_list(folder, &names, &unreadable))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct file_stamp stamp;
        if (text_ends_with(path, PART_ENDING) && os_stat(path, &stamp) &&
            os_now_ms() - stamp.mtime_ns / 1000000 > PART_LIFE_MS)
            os_remove_file(path);
    }
}

void project_sweep(const char *state) {
    AUTO_FREE char *projects = project_folder_of_all(state);
    AUTO_STRINGS struct string_list names = {0};
    struct error unreadable;
    if (!folder_list(projects, &names, &unreadable))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *folder = path_join(projects, names.items[i]);
        if (is_dead(folder))
            remove_tree(folder);
        else
            remove_old_parts(folder);
    }
}

void project_sweep_if_due(const char *state, bool after_first_run) {
    AUTO_FREE char *mark = path_join(state, "client/swept");
    struct file_stamp stamp;
    if (!after_first_run && os_stat(mark, &stamp) &&
        llabs(os_now_ms() - stamp.mtime_ns / 1000000) < SWEEP_EVERY_MS)
        return;
    project_sweep(state);
    /* Without the mark, the next run only sweeps again. */
    struct error harmless;
    if (!file_replace(mark, "", 0, SURVIVE_CRASH, &harmless))
        os_remove_file(mark);
}
