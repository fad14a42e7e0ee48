#include "client/project.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "client/history_file.h"
#include "client/select/checkout.h"
#include "transfer/tree/entry_path.h"

#include <errno.h>

enum { LOCK_QUIET_MS = 2000, LONGEST_NAP_MS = 20, DRAFT_LIFE_MS = 10 * 60 * 1000 };

char *project_folder_of_all(const char *state) {
    return path_join(state, "client/projects");
}

static char *folder_for(const char *state, const char *root) {
    AUTO_FREE char *name = short_name_for(root);
    AUTO_FREE char *all = project_folder_of_all(state);
    return path_join(all, name);
}

void project_list_pending(const char *folder, struct string_list *out) {
    AUTO_STRINGS struct string_list names = {0};
    struct error has_none;
    if (!folder_list(folder, &names, &has_none))
        return;
    for (size_t i = 0; i < names.count; i++)
        if (text_starts_with(names.items[i], PENDING_PREFIX) &&
            text_ends_with(names.items[i], ".json"))
            string_list_adopt(out, path_join(folder, names.items[i]));
}

static bool read_history(struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, HISTORY_FILE);
    return history_file_load(path, &project->history, err);
}

static bool enter(struct project *project, struct error *err) {
    free(project->folder);
    project->folder = folder_for(project->state, project->root);
    history_free(&project->history);
    return read_history(project, err);
}

static bool has_runs(const struct project *project, enum project_search search) {
    for (const struct run_record *run = project->history.latest; run; run = run->earlier)
        if (search == PROJECT_WITH_RUNS || !agent_is_shell(run->agent))
            return true;
    AUTO_STRINGS struct string_list pending = {0};
    project_list_pending(project->folder, &pending);
    return pending.count > 0;
}

static bool climb_to_runs(struct project *project, enum project_search search, struct error *err) {
    for (;;) {
        if (!enter(project, err))
            return false;
        if (has_runs(project, search))
            return true;
        project->is_outer |= has_runs(project, PROJECT_WITH_RUNS);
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

bool project_open_in(const char *folder, const char *state, enum project_search search,
                     void (*notify)(const char *text), struct project **out, struct error *err) {
    AUTO_PROJECT struct project *project = memory_alloc(sizeof *project);
    *project = (struct project){.root = os_real_path(folder), .lock = -1, .notify = notify};
    if (!project->root)
        return error_system(err, "cannot find the folder %s", folder);
    project->state = os_real_path(state);
    project->state = project->state ? project->state : text_copy(state);
    if (!(search == PROJECT_HERE ? check_is_project(project, err) && enter(project, err)
                                 : climb_to_runs(project, search, err)))
        return false;
    project->top = dir_open(project->root);
    if (!project->top)
        return error_system(err, "cannot open %s", project->root);

    close_if_inside(project, project->state);
    struct checkout *checkout = checkout_open(project->root);
    if (checkout)
        close_if_inside(project, checkout_store(checkout));
    checkout_close(checkout);
    *out = STEAL(project);
    return true;
}

bool project_open(const char *state, enum project_search search, void (*notify)(const char *text),
                  struct project **out, struct error *err) {
    return project_open_in(".", state, search, notify, out, err);
}

static bool has_run(const struct project *project, const char *start) {
    const struct run_record *run = project->history.latest;
    while (run && !text_starts_with_any_case(run->id, start))
        run = run->earlier;
    return run != NULL;
}

bool project_open_with_run(const char *state, const char *id, void (*notify)(const char *text),
                           struct project **out, struct error *err) {
    if (!project_open(state, PROJECT_WITH_RUNS, notify, out, err))
        return false;
    AUTO_FREE char *inner = text_copy((*out)->root);
    while (id && !has_run(*out, id)) {
        AUTO_FREE char *parent = path_parent(inner);
        AUTO_PROJECT struct project *outer = NULL;
        struct error has_none;
        if (text_equal(parent, inner) ||
            !project_open_in(parent, state, PROJECT_WITH_RUNS, notify, &outer, &has_none))
            break;
        text_replace(&inner, outer->root);
        outer->is_outer = true;
        if (has_run(outer, id)) {
            project_release(out);
            *out = STEAL(outer);
        }
    }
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

static bool await_lock(const struct project *project, int fd, struct error *err) {
    int interrupts = os_interrupt_count();
    int64_t tell_ms = os_steady_ms() + LOCK_QUIET_MS;
    for (int nap_ms = 1; !os_lock(fd, false); nap_ms = SMALLER(2 * nap_ms, LONGEST_NAP_MS)) {
        if (errno == ENOLCK || errno == ENOTSUP)
            return error_system(err, "cannot lock %s", project->folder);
        if (os_interrupt_count() > interrupts)
            return error_set(err, ERROR_CANCELLED, "interrupted");
        if (os_steady_ms() > tell_ms) {
            project_notify(project, "waiting for another guestroom command in this project");
            tell_ms = INT64_MAX;
        }
        os_sleep_ms(nap_ms);
    }
    return true;
}

bool project_lock(struct project *project, struct error *err) {
    if (project->lock >= 0)
        return true;
    AUTO_FREE char *path = path_join(project->folder, "lock");
    if (!folder_make(project->folder, err))
        return false;
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    if (fd < 0)
        return error_system(err, "cannot open %s", path);
    if (!await_lock(project, fd, err) || !read_history(project, err))
        return false;
    project->lock = steal_fd(&fd);
    return true;
}

void project_unlock(struct project *project) {
    AUTO_CLOSE int lock = steal_fd(&project->lock);
}

static bool is_abandoned(const char *path) {
    struct file_stamp stamp;
    return os_stat(path, &stamp) && os_now_ms() - stamp.mtime_ns / 1000000 > DRAFT_LIFE_MS;
}

static void remove_leftovers(struct project *project, const struct string_list *names) {
    AUTO_STRINGS struct string_list needed = {0};
    history_list_files(&project->history, &needed);
    string_list_sort(&needed);
    for (size_t i = 0, next = 0; i < names->count; i++) {
        const char *name = names->items[i];
        while (next < needed.count && strcmp(needed.items[next], name) < 0)
            next++;
        bool is_needed = next < needed.count && text_equal(needed.items[next], name);
        AUTO_FREE char *path = path_join(project->folder, name);
        if (text_starts_with(name, "edits-") ? !is_needed
                                             : text_ends_with(name, ".tmp") && is_abandoned(path))
            os_remove_file(path);
    }
    struct string_list *forgotten = &project->history.forgotten;
    for (size_t i = 0; i < forgotten->count; i++) {
        AUTO_FREE char *request = project_run_path(project, forgotten->items[i], REQUEST_ENDING);
        AUTO_FREE char *result = project_run_path(project, forgotten->items[i], RESULT_ENDING);
        os_remove_file(request);
        os_remove_file(result);
    }
    string_list_free(forgotten);
}

bool project_save(struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, HISTORY_FILE);
    AUTO_STRINGS struct string_list names = {0};
    project->history.tree_version += project->history.applying.journal != NULL;
    if (!folder_list(project->folder, &names, err) ||
        !history_file_save(path, project->root, &project->history, err))
        return false;
    remove_leftovers(project, &names);
    return true;
}

char *project_edits_path(const struct project *project, const char *name) {
    return path_join(project->folder, name);
}

char *project_new_edits_path(const struct project *project) {
    AUTO_FREE char *unique = random_hex(8);
    return text_format("%s/edits-%s", project->folder, unique);
}

char *project_new_draft_path(const struct project *project) {
    AUTO_FREE char *unique = random_hex(8);
    return text_format("%s/%s.tmp", project->folder, unique);
}

char *project_run_path(const struct project *project, const char *id, const char *ending) {
    return text_format("%s/runs/%s%s", project->folder, id, ending);
}

char *project_run_flag(const struct project *project, const struct run_record *run) {
    return run == project->history.latest && !project->is_outer
               ? text_copy("")
               : text_format(" --run %.8s", run->id);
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

char *project_mirror_path(const struct project *project, const char *slot) {
    return text_format("%s/mirror-%s", project->folder, slot);
}

bool project_load_mirror(const struct project *project, const char *slot, struct mirror *mirror,
                         struct error *err) {
    AUTO_FREE char *path = slot ? project_mirror_path(project, slot) : NULL;
    mirror_clear(mirror);
    *mirror = (struct mirror){0};
    if (path && !mirror_load(path, mirror, err))
        return false;
    /* A host that started the run has taken the delta that came with it. */
    const struct run_record *run = project->history.latest;
    while (run && !(run->from_version == mirror->version + 1 &&
                    text_equal(run->workspace, mirror->workspace)))
        run = run->earlier;
    mirror_settle(mirror, run != NULL);
    return true;
}

bool project_save_mirror(const struct project *project, const char *slot, struct mirror *mirror,
                         struct error *err) {
    AUTO_FREE char *path = project_mirror_path(project, slot);
    return mirror_save(path, mirror, err);
}

void project_forget_mirror(const struct project *project, const char *slot) {
    AUTO_FREE char *path = project_mirror_path(project, slot);
    os_remove_file(path);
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
