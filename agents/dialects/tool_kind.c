#include "agents/dialects/tool_kind.h"

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *kind;
    /* Each between spaces, in lower case. */
    const char *names;
} kinds[] = {
    {"read", " read read_file read_files read_many_files view view_file view_image "},
    {"edit", " write edit multiedit notebookedit search_replace editor apply_patch file_change "
             "write_file replace write_to_file replace_file_content "},
    {"delete", " delete delete_file "},
    {"move", " move "},
    {"search", " glob grep grep_search ls list_dir list_directory search_codebase find_by_name "},
    {"execute", " bash shell exec run_command run_commands run_shell_command run_terminal_command "
                "command_execution "},
    {"think", " todowrite todo_write write_todos updatetodos taskcreate taskupdate enterplanmode "
              "exitplanmode "},
    {"fetch", " webfetch web_fetch websearch web_search google_web_search fetch_web_content "},
};

const char *tool_kind(const char *name, const char *given) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(kinds[i].kind, given))
            return kinds[i].kind;
    AUTO_FREE char *word = text_lower(text_format(" %.100s ", name ? name : ""));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(kinds[i].names, word))
            return kinds[i].kind;
    return "other";
}

const char *tool_path(const json_t *input) {
    static const char *const names[] = {"file_path",     "path",       "target_file",
                                        "notebook_path", "TargetFile", "AbsolutePath",
                                        "files",         "changes"};
    if (json_array_size(input) == 1)
        return tool_path(json_array_get(input, 0));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *value = json_object_get(input, names[i]);
        if (value)
            return json_is_string(value) ? json_string_value(value) : tool_path(value);
    }
    return NULL;
}
