#include "server/git/repository.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/redactor.h"
#include "base/remove.h"
#include "base/text.h"
#include "server/copy/family.h"
#include "server/git/feed.h"
#include "server/git/git_folder.h"
#include "server/git/script.h"
#include "server/run/folders.h"
#include "server/run/recorder.h"
#include "transfer/edits/secret_search.h"
#include "transfer/git_formats.h"
#include "transfer/slice.h"
#include "transfer/workspace/workspace.h"

/* An agent that sees a .git calls git as it starts, and every turn would wait for the commit to be
 * made. So a larger workspace, which is the tree and its pack, has none until git is called. */
#define MOST_BYTES_ANNOUNCED ((uint64_t)(100 * MB))

struct repository {
    struct run *run;
    char *room;
    char *scripts;
    /* The project's .git is ours, or will be. */
    struct dir *project;
    struct tree_job snapshot;
    struct feed *feed;
    bool is_built;
};

static void tell_client(struct run *run, const char *what, const struct error *cause) {
    AUTO_FREE char *text = text_format("%s: %s.", what, cause->message);
    recorder_notice(run, text);
}

static struct dir *open_kept(const struct run *run, const char *name) {
    AUTO_FREE char *path = path_join(run->lease->folder, name);
    return dir_open(path);
}

static void forget_earlier_turns(const struct run *run) {
    const struct git_request *asked = &run->asked.git;
    const char *workspace = run->lease->folder;
    if (!asked->unapplied)
        git_folder_discard(workspace, GIT_UNAPPLIED);
    if (asked->history == 0) {
        if (!asked->keep || git_folder_count(workspace, GIT_HISTORY, NULL) > 0)
            git_folder_discard(workspace, GIT_REPOSITORY);
        git_folder_discard(workspace, GIT_HISTORY);
    } else if (!asked->keep) {
        AUTO_DIR struct dir *kept = open_kept(run, GIT_REPOSITORY);
        if (kept)
            remove_tree_at(kept, "guestroom-continues");
    }
}

/* Agents look for .git, and read the branch from HEAD, without calling git. */
static bool announce(const struct dir *project) {
    static const char head[] = "ref: refs/heads/main\n";
    AUTO_DIR struct dir *made =
        dir_make_child(project, ".git") ? dir_open_child(project, ".git") : NULL;
    AUTO_CLOSE int fd = made ? dir_create_file(made, "HEAD", 0644) : -1;
    return fd >= 0 && os_write(fd, head, strlen(head));
}

static bool put_in_tree(struct repository *repository, const char *path, struct error *err) {
    const struct run *run = repository->run;
    AUTO_DIR struct dir *project = dir_open(path);
    AUTO_DIR struct dir *kept = open_kept(run, GIT_FOLDER);
    struct file_stamp stamp;
    if (!project)
        return error_system(err, "cannot open the project");
    if (dir_stat(project, ".git", &stamp))
        return error_set(err, ERROR_CONFLICT, "the workspace has a .git of its own, which stays");
    repository->project = STEAL(project);
    return (kept && dir_rename(kept, path_name(GIT_REPOSITORY), repository->project, ".git")) ||
           run->lease->bytes + family_charge_of_others(run->lease->folder) > MOST_BYTES_ANNOUNCED ||
           announce(repository->project) || error_system(err, "cannot make .git");
}

static bool check_parts(const char *workspace, int64_t parts, struct error *err) {
    for (int64_t number = 1; number <= parts; number++) {
        AUTO_FREE char *path = git_folder_file(workspace, GIT_HISTORY, number);
        AUTO_CLOSE int fd = os_open(path, OPEN_READ);
        struct file_stamp file;
        if (fd < 0 || !os_stat_fd(fd, &file))
            return error_system(err, "cannot read the history");
        if (!git_format_check(&(struct slice){fd, 0, file.size}, HISTORY_PART_NAME,
                              "a part of the history on the host", err))
            return false;
    }
    return true;
}

static bool prepare(struct repository *repository, struct error *err) {
    struct run *run = repository->run;
    const struct policy *policy = &run->terms.policy;
    int64_t parts = run->asked.git.history;
    if (!policy->on[CONTROL_SHELL])
        return error_set(err, ERROR_POLICY, "the shell is off, and git can start commands");
    if (parts != git_folder_count(run->lease->folder, GIT_HISTORY, NULL))
        return error_set(err, ERROR_WORKSPACE_CHANGED,
                         "the workspace does not hold that history; run it again");
    if (!check_parts(run->lease->folder, parts, err))
        return false;
    AUTO_FREE char *room = path_join(repository->room, "before");
    AUTO_FREE char *pipe = path_join(repository->scripts, "files");
    AUTO_SCRIPT_JAIL struct script_jail jail = {0};
    if (!script_jail_make(run, room, &jail, err) ||
        !script_install(run, repository->scripts, jail_view(jail.jail)->project, err) ||
        !feed_start(pipe, &repository->snapshot, &repository->feed, err))
        return false;
    if (!jail_has_program(jail.jail, "git"))
        return error_set(err, ERROR_NOT_FOUND, "git is not installed on the host");
    if (!put_in_tree(repository, jail.project, err))
        return false;
    /* Where the agent can't write, neither can a stand-in. */
    repository->is_built = parts > 0 || !policy->on[CONTROL_EDITS];
    return !repository->is_built ||
           script_run(&jail, run, repository->scripts, parts > 0 ? "history" : "snapshot",
                      &run->stop, NULL, err);
}

static void repository_free(struct repository *repository) {
    dir_close(repository->project);
    free(repository->room);
    free(repository->scripts);
    free(repository);
}

struct repository *repository_open(struct run *run, const char *room, const char *agent_room) {
    if (!run->asked.git.wanted)
        return NULL;
    forget_earlier_turns(run);
    struct repository *repository = memory_alloc(sizeof *repository);
    *repository = (struct repository){
        .run = run,
        .room = path_join(room, "git"),
        .scripts = path_join(agent_room, "git/bin"),
        .snapshot = {JOB_SNAPSHOT, run->lease->folder, .limits = run->terms.limits}};
    struct error err;
    if (prepare(repository, &err))
        return repository;
    tell_client(run, "The agent gets no git repository from guestroom", &err);
    feed_stop(repository->feed);
    /* A live agent has it on its PATH already. */
    AUTO_FREE char *stand_in = path_join(repository->scripts, "git");
    os_remove_file(stand_in);
    if (repository->project)
        remove_tree_at(repository->project, ".git");
    repository_free(repository);
    return NULL;
}

const char *repository_commands(const struct repository *repository) {
    return repository && !repository->is_built ? repository->scripts : NULL;
}

struct commits_file {
    int fd;
    uint64_t bytes;
    int64_t most;
};

static bool add_to_commits(void *context, const void *bytes, size_t size, struct error *err) {
    struct commits_file *file = context;
    file->bytes += size;
    if (limit_exceeded(file->most, file->bytes))
        return error_set(err, ERROR_TOO_LARGE, "they are over this host's limit of %s",
                         amount_show(file->most, UNIT_BYTES).text);
    return os_write(file->fd, bytes, size) || error_system(err, "cannot store them");
}

static bool export_commits(const struct repository *repository, const char *path,
                           const struct string_list *secrets, int64_t *count, struct error *err) {
    const struct run *run = repository->run;
    AUTO_FREE char *room = path_join(repository->room, "after");
    AUTO_CLOSE int fd = os_open(path, OPEN_TRUNCATE);
    struct commits_file file = {fd, .most = run->terms.limits.unpacked_bytes};
    AUTO_SCRIPT_JAIL struct script_jail jail = {0};
    if (!script_jail_make(run, room, &jail, err) ||
        !script_run(&jail, run, repository->scripts, "commits", NULL,
                    &(struct writer){add_to_commits, &file}, err))
        return false;
    struct reader written = slice_reader(&(struct slice){fd, 0, file.bytes});
    bool has_secret = false;
    if (!secret_search_stream(secrets, &written, &has_secret, err))
        return false;
    if (has_secret)
        return error_set(err, ERROR_POLICY, "they hold a secret of the host");
    if (file.bytes == 0)
        return true;
    struct slice rest = {fd, 0, file.bytes};
    if (!git_format_check(&rest, COMMITS_FILE_NAME, "their file", err))
        return false;
    char line[10] = "";
    size_t got = 0;
    if (!os_read_at(fd, line, sizeof line - 1, rest.offset, &got))
        return error_system(err, "cannot read them");
    *count = strtol(line, NULL, 10);
    return true;
}

static void return_commits(const struct repository *repository, const struct string_list *secrets) {
    struct run *run = repository->run;
    AUTO_FREE char *path = folder_result_file(run->service->state, run->id, COMMITS_FILE);
    int64_t count = 0;
    struct error err;
    if (!export_commits(repository, path, secrets, &count, &err)) {
        AUTO_FREE char *cause = secrets_redact(secrets, err.message);
        text_store(err.message, sizeof err.message, cause);
        tell_client(run, "The agent's edits come back without its commits", &err);
    }
    if (count <= 0) {
        os_remove_file(path);
        return;
    }
    AUTO_FREE char *text =
        text_format("The agent has made %lld commit%s, for `guestroom apply --commits` to put on a "
                    "new branch.",
                    (long long)count, count == 1 ? "" : "s");
    recorder_notice(run, text);
    LOCK_SCOPE(&run->mutex);
    run->summary.commits = count;
}

static bool holds(const struct dir *folder, const char *name) {
    struct file_stamp stamp;
    return folder && dir_stat(folder, name, &stamp);
}

/* False unless there is a repository that a later turn can use. */
static bool put_away(const struct repository *repository) {
    const struct run *run = repository->run;
    AUTO_DIR struct dir *git = dir_open_child(repository->project, ".git");
    AUTO_FREE char *path = path_join(run->lease->folder, GIT_FOLDER);
    struct error err;
    if (!holds(git, "guestroom-continues") || !folder_make(path, &err))
        return false;
    AUTO_DIR struct dir *kept = dir_open(path);
    return kept && remove_tree_at(git, "guestroom-ready") &&
           remove_tree_at(git, "guestroom-lock") &&
           dir_rename(repository->project, ".git", kept, path_name(GIT_REPOSITORY));
}

static void tell_of_stash(struct run *run, const struct dir *git) {
    AUTO_DIR struct dir *refs = git ? dir_open_child(git, "refs") : NULL;
    if (holds(refs, "stash"))
        recorder_notice(run, "The agent has left changes in a git stash, which stays on the host. "
                             "To get them, go on with --continue and have it pop the stash.");
}

bool repository_is_at_rest(const struct repository *repository) {
    AUTO_DIR struct dir *git = repository ? dir_open_child(repository->project, ".git") : NULL;
    return !repository || (feed_refuse_readers(repository->feed) && !holds(git, "guestroom-lock"));
}

void repository_close(struct repository *repository, const struct string_list *secrets) {
    if (!repository)
        return;
    feed_stop(repository->feed);
    struct error unheard;
    /* These two give back what rights the agent took from the tree's top and from .git. */
    bool usable = workspace_prepare(repository->run->lease->folder, &unheard) &&
                  dir_set_mode(repository->project, ".git", 0755);
    AUTO_DIR struct dir *git = usable ? dir_open_child(repository->project, ".git") : NULL;
    if (holds(git, "logs") && holds(git, "guestroom-continues"))
        return_commits(repository, secrets);
    tell_of_stash(repository->run, git);
    if (!put_away(repository))
        remove_tree_at(repository->project, ".git");
    repository_free(repository);
}

uint64_t repository_note_edits(const struct run *run, const char *edits_path, bool any_change) {
    const char *workspace = run->lease->folder;
    if (run->asked.git.wanted && run->asked.git.history == 0 && run->lease->id && any_change) {
        AUTO_FREE char *folder = path_join(workspace, GIT_UNAPPLIED);
        AUTO_FREE char *path = git_folder_file(
            workspace, GIT_UNAPPLIED, git_folder_count(workspace, GIT_UNAPPLIED, NULL) + 1);
        struct error err;
        if (!folder_make(folder, &err) || !os_link(edits_path, path))
            fprintf(stderr, "guestroom: cannot keep the edits of run %s for git\n", run->id);
    }
    return git_folder_measure(workspace);
}
