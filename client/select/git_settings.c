#include "client/select/git_settings.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/program.h"
#include "base/text.h"
#include "client/git/git_program.h"
#include "transfer/git_library.h"

/* libgit2 1.8 moved git_error_set_str there. */
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

static const char keys[] = "^(core\\.(excludesfile|ignorecase|sparsecheckout|"
                           "repositoryformatversion)|extensions\\.objectformat)$";

enum { ANSWER_MS = 10 * 1000 };

/* A key with no value is true. */
static bool is_true(const char *value) {
    return !value || text_equal_any_case(value, "true") || text_equal_any_case(value, "yes") ||
           text_equal_any_case(value, "on") || strtol(value, NULL, 0) != 0;
}

static void take_setting(struct git_settings *settings, const char *key, const char *value) {
    if (text_equal(key, "core.excludesfile"))
        text_replace(&settings->excludes_file, value);
    else if (text_equal(key, "core.ignorecase"))
        settings->ignore_case = is_true(value);
    else if (text_equal(key, "core.sparsecheckout"))
        settings->sparse = is_true(value);
    else if (text_equal(key, "extensions.objectformat"))
        settings->sha256 = text_equal(value, "sha256");
}

/* `git config` reads no index and no object, so it starts no hook, monitor, filter or fetch, and
 * may be pointed at another user's repository. */
static bool ask_git(const char *top, const char *untrusted, struct git_settings *out) {
    AUTO_FREE char *git = git_program_find(untrusted);
    if (!git)
        return false;
    const char *const words[] = {git,      "-C", top,      "--git-dir=.git", "--no-pager",
                                 "config", "-z", "--path", "--get-regexp",   keys};
    AUTO_STRINGS struct string_list arguments = {0};
    AUTO_STRINGS struct string_list environment = {0};
    AUTO_BUFFER struct buffer answer = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        string_list_add(&arguments, words[i]);
    git_program_add_environment(&environment);
    /* Git passes over a repository that it refuses, and answers from the user's settings alone. */
    static const char proof[] = "core.repositoryformatversion\n";
    if (!program_read_output(&arguments, &environment, ANSWER_MS, &answer) ||
        !text_find_bytes(buffer_text(&answer), answer.size, proof, strlen(proof)))
        return false;

    for (size_t at = 0; at < answer.size; at += strlen(answer.data + at) + 1) {
        const char *entry = answer.data + at;
        const char *end = entry + strcspn(entry, "\n");
        AUTO_FREE char *key = text_copy_part(entry, (size_t)(end - entry));
        take_setting(out, key, *end ? end + 1 : NULL);
    }
    return true;
}

static void add_file(struct string_list *files, const char *variable, int (*find)(git_buf *)) {
    git_buf found = {0};
    if (os_env(variable) || find(&found) == 0)
        string_list_add(files, os_env(variable) ? os_env(variable) : found.ptr);
    git_buf_dispose(&found);
}

/* Each file is named to libgit2, which by itself opens no SHA-256 or other user's repository. */
static int load_files(git_config *config, const struct git_folders *folders,
                      const git_repository *repository) {
    AUTO_STRINGS struct string_list files = {0};
    if (!os_env("GIT_CONFIG_NOSYSTEM") || !is_true(os_env("GIT_CONFIG_NOSYSTEM")))
        add_file(&files, "GIT_CONFIG_SYSTEM", git_config_find_system);
    add_file(&files, "GIT_CONFIG_GLOBAL", git_config_find_xdg);
    add_file(&files, "GIT_CONFIG_GLOBAL", git_config_find_global);
    string_list_format(&files, "%s/config", folders->store);
    string_list_format(&files, "%s/config.worktree", folders->own);
    int status = 0;
    for (size_t i = 0; i < files.count && status == 0; i++)
        status = git_config_add_file_ondisk(config, files.items[i], (git_config_level_t)(i + 1),
                                            repository, 0);
    return status;
}

struct reading {
    struct git_settings *settings;
    /* The start of the names of the includes whose condition libgit2 cannot judge. */
    const char *unjudged;
};

/* It filters by itself, since git_config_foreach_match leaks for each name in libgit2 1.5. */
static int take_entry(const git_config_entry *entry, void *context) {
    const struct reading *reading = context;
    take_setting(reading->settings, entry->name, entry->value);
    if (!text_starts_with(entry->name, reading->unjudged))
        return 0;
    AUTO_FREE char *cause = text_format("only git can follow %s", entry->name);
    git_error_set_str(GIT_ERROR_CONFIG, cause);
    return -1;
}

static bool ask_library(const struct git_folders *folders, struct git_settings *out,
                        struct error *err) {
    git_library_start();
    git_repository *repository = NULL;
    git_config *config = NULL;
    git_buf path = {0};
    /* libgit2 takes a condition that it cannot judge for false. */
    const char *unjudged = git_repository_open_bare(&repository, folders->own) == 0
                               ? "includeif.hasconfig:"
                               : "includeif.";
    bool read =
        git_config_new(&config) == 0 && load_files(config, folders, repository) == 0 &&
        git_config_foreach(config, take_entry, &(struct reading){out, unjudged}) == 0 &&
        (!out->excludes_file || git_config_get_path(&path, config, "core.excludesfile") == 0);
    if (read)
        text_replace(&out->excludes_file, path.ptr);
    else
        error_format(err, ERROR_CORRUPT_STATE,
                     "cannot read git's settings for %s: %s; see that `git status` works there",
                     folders->top, git_library_cause());
    git_buf_dispose(&path);
    git_config_free(config);
    git_repository_free(repository);
    return read;
}

bool git_settings_read(const struct git_folders *folders, const char *untrusted,
                       struct git_settings *out, struct error *err) {
    return ask_git(folders->top, untrusted, out) || ask_library(folders, out, err);
}
