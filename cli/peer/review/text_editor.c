#include "cli/peer/review/text_editor.h"

#include "base/file.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

static bool run_editor(const char *path, struct error *err) {
    bool on_windows = text_equal(os_name(), "windows");
    const char *editor = os_env("GIT_EDITOR") ? os_env("GIT_EDITOR")
                         : os_env("VISUAL")   ? os_env("VISUAL")
                         : os_env("EDITOR")   ? os_env("EDITOR")
                         : on_windows         ? "notepad"
                                              : "vi";
    /* The variable may hold options too, as in "code --wait". */
    AUTO_STRINGS struct string_list arguments = {0};
    if (on_windows) {
        string_list_split(&arguments, editor, strchr(editor, '"') ? "\"" : " ");
    } else {
        string_list_split(&arguments, "/bin/sh -c", " ");
        string_list_format(&arguments, "%s \"$@\"", editor);
        string_list_add(&arguments, editor);
    }
    string_list_add(&arguments, path);
    int code = 0;
    return process_run_foreground(arguments.items, &(struct string_list){0}, &code, err) &&
           (code == 0 ||
            error_set(err, ERROR_SYSTEM, "%s ended with code %d; EDITOR names another editor",
                      editor, code));
}

bool text_editor_edit(const char *folder, struct buffer *text, struct error *err) {
    AUTO_FREE char *unique = random_hex(4);
    AUTO_FREE char *path = text_format("%s/hunk-%s.diff", folder, unique);
    AUTO_BUFFER struct buffer edited = {0};
    bool done = file_replace(path, text->data, text->size, SURVIVE_CRASH, err) &&
                run_editor(path, err) && file_read(path, 64 * MB, &edited, err);
    os_remove_file(path);
    if (!done)
        return false;
    buffer_resize(text, 0);
    buffer_add_text(text, buffer_text(&edited));
    return true;
}
