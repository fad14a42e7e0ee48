#include "server/git/script.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/program.h"
#include "base/text.h"
#include "server/git/git_folder.h"
#include "transfer/workspace/workspace.h"

#include <inttypes.h>

extern const struct asset git_script_assets[];

enum { WATCH_EVERY_MS = 250, MOST_ERROR_BYTES = 300 };

static void add_setting(struct buffer *settings, const char *name, const char *value) {
    buffer_format(settings, "%s='", name);
    for (; *value; value++)
        if (*value == '\'')
            buffer_add_text(settings, "'\\''");
        else
            buffer_add_byte(settings, *value);
    buffer_add_text(settings, "'\n");
}

/* What the peer's git ignores at the project's top by rules that are in no file that was sent. */
static char *outside_excludes(const char *ignore_rules) {
    AUTO_JSON json_t *rules = ignore_rules ? json_parse(ignore_rules, strlen(ignore_rules)) : NULL;
    const json_t *top = json_object_get(json_object_get(rules, "folders"), "");
    const char *exclude = json_get_text(json_object_get(top, "repository"), "exclude");
    const char *unsent = json_get_text(top, "gitignore");
    return text_format("%s\n%s", exclude ? exclude : "", unsent ? unsent : "");
}

static bool write_script(const char *folder, const char *name, const char *text,
                         struct error *err) {
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = os_open(path, OPEN_TRUNCATE);
    return (fd >= 0 && os_write(fd, text, strlen(text)) &&
            (!text_equal(name, "git") || os_set_mode(path, 0700))) ||
           error_system(err, "cannot write the script %s", name);
}

bool script_install(const struct run *run, const char *folder, const char *project,
                    struct error *err) {
    AUTO_FREE char *history = path_join(run->lease->folder, GIT_HISTORY);
    AUTO_FREE char *exclude = outside_excludes(run->asked.ignore_rules);
    AUTO_BUFFER struct buffer settings = {0};
    add_setting(&settings, "project", project);
    add_setting(&settings, "agent", run->asked.agent);
    add_setting(&settings, "exclude", exclude);
    add_setting(&settings, "history", history);
    add_setting(&settings, "unapplied", run->asked.git.unapplied ? "yes" : "");
    buffer_format(&settings, "parts=%" PRId64 "\n", run->asked.git.history);
    return folder_make(folder, err) && write_script(folder, "settings", settings.data, err) &&
           write_script(folder, "git", asset_find(git_script_assets, "git.sh")->data, err) &&
           write_script(folder, "repository.sh",
                        asset_find(git_script_assets, "repository.sh")->data, err);
}

bool script_jail_make(const struct run *run, const char *room, struct script_jail *out,
                      struct error *err) {
    *out = (struct script_jail){.policy = run->terms.policy,
                                .project = workspace_project_path(run->lease->folder),
                                .home = path_join(room, "home"),
                                .scratch = path_join(room, "scratch")};
    out->policy.on[CONTROL_EDITS] = true;
    out->spec = (struct jail_spec){.policy = &out->policy,
                                   .limits = &run->terms.limits,
                                   .state = run->service->state,
                                   .project = out->project,
                                   .home = out->home,
                                   .scratch = out->scratch,
                                   .gateway_key = "none"};
    return folder_make(out->home, err) && folder_make(out->scratch, err) &&
           jail_create(&out->spec, &out->jail, err);
}

void script_jail_free(struct script_jail *jail) {
    jail_destroy(jail->jail);
    free(jail->project);
    free(jail->home);
    free(jail->scratch);
}

bool script_run(struct script_jail *jail, const struct run *run, const char *folder,
                const char *step, struct stop_signal *stop, const struct writer *output,
                struct error *err) {
    AUTO_LAUNCH struct launch launch = {0};
    string_list_add(&launch.arguments, "sh");
    string_list_format(&launch.arguments, "%s/repository.sh", folder);
    string_list_add(&launch.arguments, step);
    string_list_add(&launch.readable, folder);
    string_list_adopt(&launch.readable, path_join(run->lease->folder, GIT_HISTORY));
    os_socket unserved = NO_SOCKET;
    if (!jail_start(jail->jail, &launch, &unserved, err))
        return false;
    socket_close(unserved);

    struct program_output printed = {.to = output, .most_said = MOST_ERROR_BYTES};
    struct jail_end end = {0};
    int64_t start = os_steady_ms();
    while (!jail_wait(jail->jail, WATCH_EVERY_MS, program_output_take, &printed, &end) &&
           printed.failure.code == ERROR_NONE) {
        if (stop && !stop_signal_check(stop, err))
            return false;
        if (limit_exceeded(jail->policy.timeout * 1000, (uint64_t)(os_steady_ms() - start)))
            return error_set(err, ERROR_TIMED_OUT, "git took longer than the run's time limit");
    }
    *err = printed.failure.code != ERROR_NONE ? printed.failure : end.failure;
    return err->code == ERROR_NONE &&
           (end.exit_code == 0 ||
            error_set(err, ERROR_SYSTEM, "git failed: %s", text_trim(printed.said)));
}
