#include "client/project.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "client/history_file.h"
#include "client/select/checkout.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/fingerprint.h"

#define HISTORY_FILE "project.json"

/* Long enough for another command's apply, and short enough not to seem stuck behind its run. */
enum { LOCK_WAIT_MS = 2000, LOCK_RETRY_MS = 20 };

static char *short_name_for(const char *text) {
    return hex_encode(fingerprint_of(text, strlen(text)).bytes, 12);
}

static char *folder_for(const char *state, const char *root) {
    AUTO_FREE char *name = short_name_for(root);
    return text_format("%s/client/projects/%s", state, name);
}

static bool climb_to_runs(struct project *project, struct error *err) {
    for (;;) {
        AUTO_FREE char *folder = folder_for(project->state, project->root);
        AUTO_FREE char *history = path_join(folder, HISTORY_FILE);
        AUTO_FREE char *pending = path_join(folder, PENDING_RUN_FILE);
        if (file_exists(history) || file_exists(pending))
            return true;
        AUTO_FREE char *parent = path_parent(project->root);
        if (text_equal(parent, project->root))
            return history_has_no_run(err);
        text_replace(&project->root, parent);
    }
}

static bool check_is_project(const struct project *project, struct error *err) {
    AUTO_FREE char *home = os_user_home();
    AUTO_FREE char *real_home = home ? os_real_path(home) : NULL;
    const char *what = text_ends_with(project->root, "/")          ? "the top of a disk"
                       : text_equal(project->root, real_home)      ? "your home folder"
                       : entry_path_is_git(project->root)          ? "git's own folder"
                       : text_equal(project->root, project->state) ? "guestroom's state folder"
                                                                   : NULL;
    return !what || error_set(err, ERROR_USAGE,
                              "%s is %s, and all of it would be sent; go to a project's folder",
                              project->root, what);
}

static void close_if_inside(struct project *project, const char *path) {
    if (entry_path_is_within(path, project->root) && !text_equal(path, project->root))
        string_list_add(&project->closed, path + strlen(project->root) + 1);
}

static bool read_history(struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, HISTORY_FILE);
    history_free(&project->history);
    return history_file_load(path, &project->history, err);
}

bool project_open(const char *state, enum project_search search, void (*notify)(const char *text),
                  struct project **out, struct error *err) {
    AUTO_PROJECT struct project *project = memory_alloc(sizeof *project);
    *project = (struct project){.root = os_real_path("."), .lock = -1, .notify = notify};
    if (!project->root)
        return error_system(err, "cannot tell which folder this is");
    project->state = os_real_path(state);
    project->state = project->state ? project->state : text_copy(state);
    if (!(search == PROJECT_HERE ? check_is_project(project, err) : climb_to_runs(project, err)))
        return false;
    project->folder = folder_for(project->state, project->root);
    project->top = dir_open(project->root);
    if (!project->top)
        return error_system(err, "cannot open %s", project->root);

    close_if_inside(project, project->state);
    struct checkout *checkout = checkout_open(project->root);
    if (checkout)
        close_if_inside(project, checkout_store(checkout));
    checkout_close(checkout);
    if (!read_history(project, err))
        return false;
    *out = STEAL(project);
    return true;
}

void project_release(struct project **owner) {
    struct project *project = STEAL(*owner);
    if (!project)
        return;
    project_unlock(project);
    string_list_free(&project->closed);
    history_free(&project->history);
    dir_close(project->top);
    free(project->root);
    free(project->state);
    free(project->folder);
    free(project);
}

bool project_lock(struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, "lock");
    if (!folder_make(project->folder, err))
        return false;
    project->lock = os_open(path, OPEN_UPDATE);
    if (project->lock < 0)
        return error_system(err, "cannot open %s", path);
    for (int waited = 0; !os_lock(project->lock, false); waited += LOCK_RETRY_MS) {
        if (waited >= LOCK_WAIT_MS)
            return error_set(err, ERROR_BUSY,
                             "another guestroom command is at work in this project; wait for it, "
                             "or end its run with: guestroom cancel");
        os_sleep_ms(LOCK_RETRY_MS);
    }
    return read_history(project, err);
}

void project_unlock(struct project *project) {
    AUTO_CLOSE int lock = steal_fd(&project->lock);
}

bool project_save(const struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, HISTORY_FILE);
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(project->folder, &names, err) ||
        !history_file_save(path, project->root, &project->history, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *leftover = path_join(project->folder, name);
        if (text_ends_with(name, ".tmp") ||
            (text_starts_with(name, "edits-") && !history_needs_file(&project->history, name)))
            os_remove_file(leftover);
    }
    return true;
}

char *project_edits_path(const struct project *project, const char *name) {
    return path_join(project->folder, name);
}

char *project_new_edits_path(const struct project *project) {
    AUTO_FREE char *unique = random_hex(8);
    return text_format("%s/edits-%s", project->folder, unique);
}

/* Versions that share bytes would let a small download fill a disk. */
static bool check_holds_all(const struct edits *edits, struct error *err) {
    struct file_stamp file = {0};
    bool holds_all = os_stat_fd(edits->fd, &file);
    for (size_t i = 0; holds_all && i < edits->change_count; i++) {
        holds_all = edits->changes[i].after.size <= file.size;
        file.size -= edits->changes[i].after.size;
    }
    return holds_all ||
           error_set(err, ERROR_CORRUPT_STATE, "the edits claim more bytes than they hold");
}

bool project_open_edits(const struct project *project, const char *name, struct edits **out,
                        struct error *err) {
    if (!name) {
        *out = memory_alloc(sizeof **out);
        **out = edits_none;
        return true;
    }
    AUTO_FREE char *path = project_edits_path(project, name);
    return edits_open(path, out, err) && check_holds_all(*out, err);
}

static char *mirror_file(const struct project *project,
                         const struct client_conversation *conversation) {
    AUTO_FREE char *name = short_name_for(conversation->host_url);
    return text_format("%s/mirror-%s", project->folder, name);
}

bool project_load_mirror(const struct project *project, struct client_conversation *conversation,
                         struct error *err) {
    AUTO_FREE char *path = mirror_file(project, conversation);
    mirror_clear(&conversation->mirror);
    conversation->mirror = (struct mirror){0};
    return mirror_load(path, &conversation->mirror, err);
}

bool project_save_mirror(const struct project *project, struct client_conversation *conversation,
                         struct error *err) {
    AUTO_FREE char *path = mirror_file(project, conversation);
    return mirror_save(path, &conversation->mirror, err);
}

bool project_is_news(const struct project *project, const char *name, const char *text) {
    AUTO_FREE char *path = text_format("%s/told-%s", project->folder, name);
    AUTO_FREE char *digest = *text ? short_name_for(text) : text_copy("");
    AUTO_BUFFER struct buffer told = {0};
    /* If the file is lost, the user is only told again. */
    struct error harmless;
    if (!file_read(path, KB, &told, &harmless))
        buffer_free(&told);
    bool is_news = !text_equal(buffer_text(&told), digest);
    if (is_news && !file_replace(path, digest, strlen(digest), SURVIVE_CRASH, &harmless))
        os_remove_file(path);
    return is_news;
}

bool project_is_closed(const struct project *project, const char *path) {
    for (size_t i = 0; i < project->closed.count; i++) {
        const char *closed = project->closed.items[i];
        if (text_starts_with_any_case(path, closed) && strchr("/", path[strlen(closed)]))
            return true;
    }
    for (const char *slash = path; (slash = strstr(slash, "/.")); slash++)
        if (text_starts_with_any_case(slash + 1, STAGE_PREFIX))
            return true;
    return text_starts_with_any_case(path, STAGE_PREFIX);
}

void project_notify(const struct project *project, const char *format, ...) {
    AUTO_BUFFER struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    project->notify(buffer_text(&text));
}
