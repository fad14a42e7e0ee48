/* agents/install/program_search.c: finds programs on PATH and where installers put them. */
#include "agents/install/program.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"

/* A service's PATH, or that of a shell opened before the install, lacks these. */
static const char *const usual_folders[] = {
    "~/.local/bin",
    "~/.npm-global/bin",
    "~/.nvm/versions/node/*/bin",
    "~/.local/share/fnm/node-versions/*/installation/bin",
    "~/.local/share/pnpm",
    "~/.bun/bin",
    "~/AppData/Roaming/npm",
    "/usr/local/bin",
    "/opt/homebrew/bin",
};

static bool on_windows(void) {
    return text_equal(os_name(), "windows");
}

char *program_full_path(const char *path) {
    AUTO_FREE char *plain = path_with_slashes(path);
    if (path_is_absolute(plain))
        return STEAL(plain);
    bool in_home = text_starts_with(plain, "~/");
    AUTO_FREE char *base = in_home ? os_user_home() : os_current_folder();
    bool has_prefix = in_home || text_starts_with(plain, "./");
    return base ? path_join(base, has_prefix ? plain + 2 : plain) : STEAL(plain);
}

void program_add_path_folders(struct string_list *folders) {
    AUTO_STRINGS struct string_list listed = {0};
    if (os_env("PATH"))
        string_list_split(&listed, os_env("PATH"), on_windows() ? ";" : ":");
    for (size_t i = 0; i < listed.count; i++)
        if (path_is_absolute(listed.items[i]))
            string_list_adopt(folders, path_with_slashes(listed.items[i]));
}

char *program_in_folders(const struct string_list *folders, const char *name) {
    static const char *const windows_endings[] = {".exe", ".cmd", NULL};
    static const char *const no_ending[] = {"", NULL};
    for (size_t i = 0; i < folders->count; i++)
        for (const char *const *end = on_windows() ? windows_endings : no_ending; *end; end++) {
            AUTO_FREE char *file = text_format("%s%s", name, *end);
            AUTO_FREE char *path = path_join(folders->items[i], file);
            struct file_stamp stamp;
            if (os_stat(path, &stamp) && stamp.kind == FILE_REGULAR &&
                (on_windows() || (stamp.mode & 0111)))
                return STEAL(path);
        }
    return NULL;
}

static bool fits(const char *name, const char *pattern) {
    const char *star = strchr(pattern, '*');
    return strlen(name) + 1 >= strlen(pattern) &&
           strncmp(name, pattern, (size_t)(star - pattern)) == 0 && text_ends_with(name, star + 1);
}

void program_match(const char *folder, const char *pattern, struct string_list *out) {
    if (*pattern == '\0') {
        if (file_exists(folder))
            string_list_add(out, folder);
        return;
    }
    size_t length = strcspn(pattern, "/");
    AUTO_FREE char *part = text_copy_part(pattern, length);
    AUTO_STRINGS struct string_list names = {0};
    struct error ignored;
    bool is_wild = strchr(part, '*') != NULL;
    if (!is_wild)
        string_list_add(&names, part);
    else if (!folder_list(folder, &names, &ignored))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        if (!is_wild || fits(names.items[i], part))
            program_match(path, pattern + length + (pattern[length] == '/'), out);
    }
}

/* Where a '*' stands for versions, the last by name comes first. */
static void add_install_folders(struct string_list *folders, const char *pattern) {
    AUTO_FREE char *home = os_user_home();
    AUTO_STRINGS struct string_list found = {0};
    if (path_is_absolute(pattern))
        string_list_adopt(&found, path_with_slashes(pattern));
    else if (home && text_starts_with(pattern, "~/"))
        program_match(home, pattern + 2, &found);
    for (size_t i = found.count; i-- > 0;)
        string_list_add(folders, found.items[i]);
}

bool agent_find(const struct agent *agent, char **out, struct error *err) {
    AUTO_STRINGS struct string_list folders = {0};
    AUTO_STRINGS struct string_list own_folders = {0};
    AUTO_STRINGS struct string_list names = {0};
    json_get_strings(agent->program, "folders", &own_folders);
    json_get_strings(agent->program, "names", &names);
    if (names.count == 0)
        string_list_add(&names, json_get_text(agent->program, "system"));

    program_add_path_folders(&folders);
    for (size_t i = 0; i < own_folders.count; i++)
        add_install_folders(&folders, own_folders.items[i]);
    for (size_t i = 0; i < COUNT_OF(usual_folders); i++)
        add_install_folders(&folders, usual_folders[i]);

    for (size_t i = 0; i < names.count; i++) {
        char *path = program_in_folders(&folders, names.items[i]);
        if (path) {
            *out = path;
            return true;
        }
    }
    const char *install = json_get_text(agent->program, "install");
    return error_set(err, ERROR_AGENT_UNAVAILABLE,
                     "%s is not installed: there is no %s on PATH or in the usual folders; "
                     "install it%s%s, or name it with --path",
                     agent->info.title, names.items[0], install ? " with " : "",
                     install ? install : "");
}
