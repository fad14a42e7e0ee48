#include "agents/install/program.h"

#include "agents/install/script.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>

/* A program file, by its resolved path. */
struct file {
    char *path;
    bool native;
    char head[8192];
};

#define AUTO_FILE AUTO(file_release)

static void file_release(struct file *file) {
    free(file->path);
}

/* May be called again, to move on to another file. */
static bool file_look(struct file *file, const char *path) {
    AUTO_FREE char *real = os_real_path(path);
    struct file_stamp stamp;
    if (!real || !os_stat(real, &stamp))
        return false;
    errno = stamp.kind == FILE_FOLDER ? EISDIR : EINVAL;
    AUTO_CLOSE int fd = stamp.kind == FILE_REGULAR ? os_open(real, OPEN_READ) : -1;
    size_t size = 0;
    if (fd < 0 || !os_read_at(fd, file->head, sizeof file->head - 1, 0, &size))
        return false;
    file->head[size] = '\0';
    file->native = script_is_native(file->head, size);
    text_replace(&file->path, real);
    return true;
}

static char *path_beside(const char *path, const char *name) {
    AUTO_FREE char *folder = path_parent(path);
    return path_join(folder, name);
}

static void allow_program(struct launch *launch, const char *path) {
    string_list_add(&launch->readable, path);
    string_list_add(&launch->programs, path);
}

static void use_native(const struct agent *agent, const char *path, struct launch *launch) {
    string_list_add(&launch->arguments, path);
    allow_program(launch, path);
    AUTO_STRINGS struct string_list names = {0};
    json_get_strings(agent->program, "beside", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *beside = path_beside(path, names.items[i]);
        AUTO_FREE char *real = os_real_path(beside);
        if (real)
            allow_program(launch, real);
    }
}

/* As Node does, looks in each node_modules from the package upwards. */
static void match_module(const char *package, const char *pattern, struct string_list *out) {
    AUTO_FREE char *modules = path_join(package, "node_modules");
    AUTO_FREE char *windows_pattern = text_format("%s.exe", pattern);
    program_match(modules, pattern, out);
    program_match(modules, windows_pattern, out);
    AUTO_FREE char *parent = path_parent(package);
    if (out->count == 0 && strchr(package, '/') && !text_equal(parent, package))
        match_module(parent, pattern, out);
}

/* The npm package holds only a wrapper: the program is in a package for this platform. */
static bool use_platform_package(const struct agent *agent, const char *package,
                                 struct launch *launch, struct error *err) {
    AUTO_STRINGS struct string_list patterns = {0};
    json_get_strings(agent->program, "native", &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_STRINGS struct string_list found = {0};
        if (text_starts_with(patterns.items[i], "~/"))
            string_list_adopt(&found, program_full_path(patterns.items[i]));
        else
            match_module(package, patterns.items[i], &found);
        AUTO_FILE struct file file = {0};
        if (found.count > 0 && file_look(&file, found.items[0]) && file.native) {
            use_native(agent, file.path, launch);
            return true;
        }
    }
    return error_set(err, ERROR_AGENT_UNAVAILABLE,
                     "%s holds only a wrapper, with no program for this machine; run the CLI once "
                     "so that it unpacks itself, or install it again with its optional packages",
                     package);
}

/* The wrapper starts a runtime and a script from its own folder. */
static bool use_bundle(const struct agent *agent, const char *wrapper, struct launch *launch) {
    AUTO_STRINGS struct string_list names = {0};
    AUTO_STRINGS struct string_list folder = {0};
    json_get_strings(agent->program, "bundled", &names);
    string_list_adopt(&folder, path_parent(wrapper));
    AUTO_FREE char *runtime = names.count > 0 ? program_in_folders(&folder, names.items[0]) : NULL;
    if (!runtime)
        return false;

    AUTO_STRINGS struct string_list command = {0};
    string_list_add(&command, runtime);
    for (size_t i = 1; i < names.count; i++) {
        string_list_adopt(&command, path_beside(wrapper, names.items[i]));
        if (!file_exists(command.items[i]))
            return false;
    }
    string_list_add_all(&launch->arguments, &command);
    allow_program(launch, folder.items[0]);
    return true;
}

/* Node is the one that the script was installed with, as under nvm. Other interpreters are the
 * system's where it has them, since only those find their libraries in a jail. */
static void add_interpreter_folders(const char *name, const char *given, const char *script,
                                    struct string_list *folders) {
    if (text_equal(name, "node")) {
        const char *modules = strstr(script, "/lib/node_modules/");
        if (modules)
            string_list_format(folders, "%.*s/bin", (int)(modules - script), script);
        string_list_adopt(folders, path_parent(given));
        program_add_path_folders(folders);
    }
    string_list_split(folders, "/usr/bin:/bin:/usr/local/bin", ":");
    program_add_path_folders(folders);
}

/* Skips the shims of version managers, which are scripts themselves. */
static bool find_interpreter(const char *named, const char *given, const char *script,
                             struct file *out) {
    if (*named == '/' && file_look(out, named) && out->native)
        return true;
    AUTO_STRINGS struct string_list folders = {0};
    add_interpreter_folders(path_name(named), given, script, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        const struct string_list one = {.items = &folders.items[i], .count = 1};
        AUTO_FREE char *path = program_in_folders(&one, path_name(named));
        if (path && file_look(out, path) && out->native)
            return true;
    }
    return false;
}

/* A conda environment's programs load their libraries and root certificates from beside them. */
static void add_interpreter_libraries(const char *interpreter, struct launch *launch) {
    AUTO_FREE char *folder = path_parent(interpreter);
    AUTO_FREE char *mark = path_beside(folder, "conda-meta");
    if (!file_exists(mark))
        return;
    string_list_adopt(&launch->readable, path_beside(folder, "lib"));
    string_list_adopt(&launch->readable, path_beside(folder, "ssl/cacert.pem"));
}

static bool is_javascript(const char *path) {
    return text_ends_with(path, ".js") || text_ends_with(path, ".cjs") ||
           text_ends_with(path, ".mjs");
}

static bool use_script(const struct agent *agent, const char *given, const struct file *script,
                       struct launch *launch, struct error *err) {
    AUTO_STRINGS struct string_list words = {0};
    if (!script_interpreter(script->head, &words) && is_javascript(script->path))
        string_list_add(&words, "node");
    if (words.count == 0)
        return error_set(err, ERROR_AGENT_UNAVAILABLE,
                         "%s is neither a program, a script with a #! line nor an npm shim; "
                         "name the agent's own program with --path",
                         given);
    AUTO_FILE struct file interpreter = {0};
    if (!find_interpreter(words.items[0], given, script->path, &interpreter))
        return error_set(err, ERROR_AGENT_UNAVAILABLE,
                         "%s needs %s, which is not installed or not on PATH", given,
                         words.items[0]);

    if (text_equal(path_name(words.items[0]), "node"))
        json_get_strings(agent->program, "node_arguments", &words);
    text_replace(&words.items[0], interpreter.path);
    string_list_add_all(&launch->arguments, &words);
    string_list_add(&launch->arguments, script->path);
    allow_program(launch, interpreter.path);
    add_interpreter_libraries(interpreter.path, launch);
    AUTO_FREE char *package = script_package_folder(script->path);
    string_list_add(&launch->readable, package ? package : script->path);
    return true;
}

static bool is_wrapper_package(const struct agent *agent, const char *package) {
    const char *name = json_get_text(agent->program, "package");
    AUTO_FREE char *ending = text_format("/node_modules/%s", name ? name : "");
    return text_ends_with(package, ending) && json_object_get(agent->program, "native");
}

static bool look_past_shim(struct file *file, const char *path) {
    if (!file_look(file, path))
        return false;
    AUTO_FREE char *target = file->native ? NULL : script_shim_target(file->head);
    AUTO_FREE char *target_path = target ? path_beside(file->path, target) : NULL;
    return !target || file_look(file, target_path);
}

bool program_resolve(const struct agent *agent, const char *path, struct launch *launch,
                     struct error *err) {
    if (!path) {
        const char *system = json_get_text(agent->program, "system");
        if (system)
            string_list_add(&launch->arguments, system);
        return system || error_set(err, ERROR_AGENT_UNAVAILABLE,
                                   "%s has no program; share it again", agent->name);
    }
    AUTO_FILE struct file file = {0};
    if (!look_past_shim(&file, path))
        return error_set(err, ERROR_AGENT_UNAVAILABLE,
                         "cannot read %s: %s; the host must install %s or name it with --path",
                         path, strerror(errno), agent->info.title);
    if (file.native) {
        use_native(agent, file.path, launch);
        return true;
    }
    AUTO_FREE char *package = script_package_folder(file.path);
    if (is_wrapper_package(agent, package))
        return use_platform_package(agent, package, launch, err);
    return use_bundle(agent, file.path, launch) || use_script(agent, path, &file, launch, err);
}

bool program_is_shell_script(const struct agent *agent, const char *path) {
    AUTO_LAUNCH struct launch launch = {0};
    struct error ignored;
    if (!program_resolve(agent, path, &launch, &ignored))
        return false;
    static const char *const shells[] = {"sh",   "ash", "bash", "dash", "ksh",  "ksh93",
                                         "mksh", "zsh", "csh",  "tcsh", "fish", "busybox"};
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (text_equal(path_name(launch.arguments.items[0]), shells[i]))
            return true;
    return false;
}
