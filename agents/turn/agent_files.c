#include "agents/turn/agent_files.h"

#include "agents/descriptor/descriptor.h"
#include "agents/turn/inside.h"
#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"

#include <errno.h>

/* Several CLIs read these from a home, whatever their own folder is called. */
static const char common[] = ".env .agents .mcp.json AGENTS.md CLAUDE.md GEMINI.md";

/* A CLI reads in its home what it reads in a project, other CLIs' folders included. */
static void list_paths(const struct agent *agent, struct string_list *out) {
    string_list_split(out, common, " ");
    string_list_format(out, ".config/%s", agent->name);
    json_get_strings(agent->descriptor, "hooks", out);
    json_get_strings(agent->descriptor, "instructions", out);
    json_get_strings(agent->descriptor, "commands", out);
    json_get_strings(agent->program, "unpacks_to", out);
    if (json_get_text(agent->descriptor, "sessions"))
        string_list_add(out, json_get_text(agent->descriptor, "sessions"));
    if (json_get_text(agent->login, "file"))
        string_list_add(out, json_get_text(agent->login, "file"));
    for (size_t i = 0; i < json_array_size(agent->launch); i++) {
        json_t *step = json_array_get(agent->launch, i);
        const char *name = NULL;
        json_t *content = NULL;
        json_object_foreach (json_object_get(step, "files"), name, content)
            string_list_add(out, name);
        json_get_strings(step, "copies", out);
    }
}

/* Many programs have a folder in each of these. */
static bool is_shared(const char *folder) {
    AUTO_STRINGS struct string_list shared = {0};
    string_list_split(&shared, ".config .cache .local .local/share .local/state", " ");
    return string_list_has(&shared, folder);
}

/* Removes the first part of `path`, from `start` on, that is not a shared folder. */
static bool remove_own_part(const struct dir *dir, const char *path, size_t start) {
    size_t end = start + strcspn(path + start, "/");
    AUTO_FREE char *so_far = text_copy_part(path, end);
    const char *name = so_far + start;
    AUTO_DIR struct dir *child = is_shared(so_far) ? dir_open_child(dir, name) : NULL;
    if (child)
        return path[end] == '\0' || remove_own_part(child, path, end + 1);
    /* As ~/.claude.json lies beside ~/.claude. */
    AUTO_FREE char *beside = text_format("%s.json", name);
    AUTO_FREE char *backup = text_format("%s.json.backup", name);
    return remove_tree_at(dir, name) && remove_tree_at(dir, beside) && remove_tree_at(dir, backup);
}

static bool note_any(void *found, const char *name, enum file_kind kind) {
    (void)name;
    (void)kind;
    *(bool *)found = true;
    return false;
}

bool agent_files_remove(const struct agent *agent, const char *home, struct error *err) {
    AUTO_DIR struct dir *top = dir_open(home);
    bool holds_any = false;
    if (!top || !dir_list(top, note_any, &holds_any))
        return errno == ENOENT || error_system(err, "cannot open the agent's home");
    AUTO_STRINGS struct string_list paths = {0};
    if (holds_any && (agent->info.needs_model || agent->login))
        list_paths(agent, &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (inside_path_is_plain(paths.items[i]) && !remove_own_part(top, paths.items[i], 0))
            return error_system(err, "cannot clear the agent's %s", paths.items[i]);
    return true;
}
