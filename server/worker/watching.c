#include "server/worker/watching_internal.h"

#include "base/os/system.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/entry_path.h"
#include "transfer/workspace/workspace.h"

static struct dir *open_tree(const char *workspace) {
    AUTO_DIR struct dir *folder = dir_open(workspace);
    return folder ? dir_open_child(folder, WORKSPACE_TREE) : NULL;
}

bool watching_list_quiet(struct watch *watch, const char *workspace, struct string_list *out) {
    AUTO_DIR struct dir *top = open_tree(workspace);
    if (!top)
        return false;
    watch_catch_up(watch, top);
    watch_list_quiet(watch, out);
    return watch_is_on(watch);
}

static void take_folder(struct watch *watch, struct cursor *cursor, const char *line) {
    const char *path = line + 1;
    struct error unsafe;
    if (!watch_renew(watch, path) &&
        (*path == '\0' || entry_path_check(path, os_name(), &unsafe))) {
        const struct dir *folder = cursor_folder(cursor, path);
        if (folder)
            watch_add(watch, folder, path);
    }
    if (*line != LISTED_QUIET)
        watch_disturb(watch, path);
}

bool watching_take_report(struct watch *watch, const char *workspace, const struct reader *report,
                          struct error *err) {
    AUTO_BUFFER struct buffer lines = {0};
    struct bounded bounded = {report, REPORT_MOST_BYTES};
    struct reader from = reader_from_bounded(&bounded);
    struct writer keep = writer_to_buffer(&lines);
    if (!stream_copy(&from, &keep, err))
        return false;
    AUTO_DIR struct dir *top = open_tree(workspace);
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    for (const char *line = buffer_text(&lines);
         top && watch_is_on(watch) && line < buffer_text(&lines) + lines.size && *line;
         line += strlen(line) + 1)
        take_folder(watch, cursor, line);
    return true;
}
