#include "client/git/git_program.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/program.h"
#include "base/text.h"
#include "transfer/tree/entry_path.h"

enum { WATCH_EVERY_MS = 100, MOST_ERROR_BYTES = 250 };

char *git_program_find(const char *untrusted) {
    bool windows = text_equal(os_name(), "windows");
    AUTO_STRINGS struct string_list folders = {0};
    string_list_split(&folders, os_env("PATH") ? os_env("PATH") : "", windows ? ";\"" : ":");
    for (size_t i = 0; i < folders.count; i++) {
        /* There /usr/bin/git only passes on, or opens a dialog that offers to install git. */
        bool stub = text_equal(os_name(), "macos") && text_equal(folders.items[i], "/usr/bin");
        AUTO_FREE char *folder =
            os_real_path(stub ? "/Library/Developer/CommandLineTools/usr/bin" : folders.items[i]);
        AUTO_FREE char *path = folder ? path_join(folder, windows ? "git.exe" : "git") : NULL;
        if (path && !entry_path_is_within(folder, untrusted) && file_exists(path))
            return STEAL(path);
    }
    return NULL;
}

void git_program_add_environment(struct string_list *out) {
    AUTO_STRINGS struct string_list names = {0};
    string_list_split(&names,
                      "HOME XDG_CONFIG_HOME PWD USERPROFILE HOMEDRIVE HOMEPATH APPDATA ProgramData "
                      "SystemRoot GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM "
                      "GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT",
                      " ");
    for (size_t i = 0; i < names.count; i++)
        if (os_env(names.items[i]))
            string_list_format(out, "%s=%s", names.items[i], os_env(names.items[i]));
    for (int i = 0;; i++) {
        AUTO_FREE char *key = text_format("GIT_CONFIG_KEY_%d", i);
        AUTO_FREE char *value = text_format("GIT_CONFIG_VALUE_%d", i);
        if (!os_env(key))
            return;
        string_list_format(out, "%s=%s", key, os_env(key));
        string_list_format(out, "%s=%s", value, os_env(value) ? os_env(value) : "");
    }
}

static bool await_end(struct process *process, const struct git_call *call, struct error *err) {
    struct program_output printed = {.to = call->output, .most_said = MOST_ERROR_BYTES};
    int exit_code = -1;
    while (!process_wait(process, WATCH_EVERY_MS, program_output_take, &printed, &exit_code) &&
           printed.failure.code == ERROR_NONE)
        if (os_interrupt_count() > 0)
            return error_set(err, ERROR_CANCELLED, "interrupted");
    *err = printed.failure;
    return err->code == ERROR_NONE &&
           (exit_code == 0 || error_set(err, ERROR_CORRUPT_STATE, "git %s failed: %s",
                                        call->words[0], text_trim(printed.said)));
}

bool git_program_run(const char *git, const char *folder, const struct git_call *call,
                     struct error *err) {
    AUTO_STRINGS struct string_list arguments = {0};
    AUTO_STRINGS struct string_list environment = {0};
    string_list_add(&arguments, git);
    /* A commit graph knows the parents that a cut history hides. */
    string_list_split(&arguments,
                      "--no-pager --no-replace-objects -c core.hooksPath=/dev/null "
                      "-c core.fsmonitor= -c core.commitGraph=false -C",
                      " ");
    string_list_add(&arguments, folder);
    for (const char *const *word = call->words; *word; word++)
        string_list_add(&arguments, *word);
    git_program_add_environment(&environment);
    for (const char *const *variable = call->variables; *variable; variable++)
        string_list_add(&environment, *variable);

    const struct process_spec spec = {&arguments, &environment, .input = call->input};
    struct process *process = NULL;
    bool done = process_new(&process, err) && process_start(process, &spec, err) &&
                await_end(process, call, err);
    process_free(process);
    return done;
}

bool git_program_ask(const char *git, const char *folder, struct git_call call, char **out,
                     struct error *err) {
    AUTO_BUFFER struct buffer answer = {0};
    struct writer to = writer_to_buffer(&answer);
    call.output = &to;
    if (!git_program_run(git, folder, &call, err))
        return false;
    *out = text_trim(buffer_take(&answer));
    return true;
}
