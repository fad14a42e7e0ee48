#include "server/run/home.h"

#include "agents/turn/agent_files.h"
#include "agents/turn/attachments.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "policy/disk_floor.h"
#include "server/run/folders.h"
#include "server/run/recorder.h"
#include "transfer/edits/secret_search.h"
#include "transfer/tree/content.h"

#include <errno.h>

enum {
    DEEPEST = 64,
    /* Even an empty file takes an inode and a name. */
    SMALLEST_FILE = 1024,
    /* File times come from a coarser clock, and some disks round them. */
    CLOCK_SLACK_MS = 2000,
};

/* One pass over a home. It removes what it can't look into, and what holds a secret. */
struct sweep {
    const struct string_list *secrets;
    /* Older files were searched by the run that wrote them. */
    int64_t search_since_ns;
    struct disk_amount taken;
    int64_t latest_ns;
    size_t removed;
    bool failed;
};

static bool is_free_of_secrets(const struct sweep *sweep, const struct dir *dir, const char *name,
                               const struct file_stamp *stamp) {
    if (!sweep->secrets || sweep->secrets->count == 0 || stamp->ctime_ns < sweep->search_since_ns)
        return true;
    for (size_t i = 0; i < sweep->secrets->count; i++)
        if (*sweep->secrets->items[i] && strstr(name, sweep->secrets->items[i]))
            return false;
    AUTO_CONTENT struct content content = CONTENT_CLOSED;
    struct error unreadable;
    bool found = false;
    /* A hole would have to be read too, and a file can be terabytes of them. */
    return stamp->kind == FILE_FOLDER ||
           (stamp->size < 16 * stamp->disk_bytes + 64 * MB &&
            content_open(dir, name, stamp->kind, stamp->size, &content) &&
            secret_search_stream(sweep->secrets, &content.reader, &found, &unreadable) && !found);
}

static void sweep_entry(struct sweep *sweep, const struct dir *dir, const char *name,
                        unsigned depth);

static bool sweep_folder(struct sweep *sweep, const struct dir *folder, unsigned depth) {
    AUTO_STRINGS struct string_list names = {0};
    if (!folder || depth == DEEPEST || !folder_list_open(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        sweep_entry(sweep, folder, names.items[i], depth + 1);
    return true;
}

static void sweep_entry(struct sweep *sweep, const struct dir *dir, const char *name,
                        unsigned depth) {
    struct file_stamp stamp = {0};
    bool stays = dir_stat(dir, name, &stamp) && stamp.kind != FILE_SPECIAL &&
                 is_free_of_secrets(sweep, dir, name, &stamp);
    if (stays && stamp.kind == FILE_FOLDER) {
        AUTO_DIR struct dir *child = dir_open_child(dir, name);
        stays = sweep_folder(sweep, child, depth);
    }
    if (stays) {
        sweep->taken.bytes += LARGER(stamp.disk_bytes, SMALLEST_FILE);
        sweep->taken.inodes++;
        sweep->latest_ns = LARGER(sweep->latest_ns, stamp.ctime_ns);
    } else {
        sweep->removed += stamp.kind != FILE_SPECIAL;
        sweep->failed |= !remove_tree_at(dir, name);
    }
}

/* Without a kernel jail, a run can put a link in the place of its home. */
static struct dir *open_unlinked(const char *path) {
    AUTO_FREE char *above = path_parent(path);
    AUTO_DIR struct dir *parent = dir_open(above);
    return parent ? dir_open_child(parent, path_name(path)) : NULL;
}

int64_t home_list_changed(const struct home *home, int64_t since_ns, struct string_list *out) {
    AUTO_DIR struct dir *top = open_unlinked(home->path);
    AUTO_STRINGS struct string_list names = {0};
    int64_t latest_ns = 0;
    if (!top || !folder_list_open(top, &names))
        return latest_ns;
    for (size_t i = 0; i < names.count; i++) {
        struct sweep sweep = {0};
        sweep_entry(&sweep, top, names.items[i], 0);
        if (sweep.latest_ns > since_ns)
            string_list_add_new(out, names.items[i]);
        latest_ns = LARGER(latest_ns, sweep.latest_ns);
    }
    return latest_ns;
}

static bool keep_only(const struct dir *top, const struct string_list *kept) {
    AUTO_STRINGS struct string_list names = {0};
    bool done = folder_list_open(top, &names);
    for (size_t i = 0; done && i < names.count; i++)
        done = string_list_has(kept, names.items[i]) || remove_tree_at(top, names.items[i]);
    return done;
}

/* False if there is no home to go on with. */
static bool make_ready(const struct home *home, const char *stored) {
    AUTO_DIR struct dir *top = open_unlinked(stored);
    return top && (!home->run->asked.new_conversation || keep_only(top, &home->record.in_home));
}

bool home_open(struct home *home, struct run *run, const char *room, struct error *err) {
    const struct lease *lease = run->lease;
    bool is_wanted = lease->id && (run->asked.keep_home || run->asked.setup);
    *home = (struct home){run, .lasts = is_wanted && run->terms.policy.on[CONTROL_SHELL],
                          .opened_ns = (os_now_ms() - CLOCK_SLACK_MS) * 1000 * 1000,
                          .workspace = text_copy(lease->folder), .workspace_bytes = lease->bytes};
    home->path = home->lasts ? folder_path(run->service->state, ROOMS, lease->id)
                             : path_join(room, KEPT_HOME);
    if (!lease->id)
        return true;
    AUTO_FREE char *stored = path_join(lease->folder, KEPT_HOME);
    if (!home_record_load(lease->folder, &home->record, err)) {
        /* Nothing is put away over it. A run that keeps no home can do without. */
        bool is_needed = home->lasts;
        home->lasts = false;
        return !is_needed;
    }
    bool is_ready = make_ready(home, stored);
    if (!home->lasts)
        return true;
    AUTO_FREE char *rooms = path_parent(home->path);
    if (!folder_make(rooms, err))
        return false;
    if (!remove_tree(home->path))
        return error_system(err, "cannot clear the agent's home");
    if (!is_ready || !os_rename(stored, home->path)) {
        folder_discard(stored);
        if (home->record.in_home.count > 0)
            home_record_free(&home->record);
    }
    return true;
}

bool home_clear_for_agent(const struct home *home, struct error *err) {
    AUTO_DIR struct dir *top = open_unlinked(home->path);
    if (!top)
        return errno == ENOENT || error_system(err, "cannot open the agent's home");
    /* The server writes there too, and would stop at a link. */
    struct file_stamp stamp;
    if (dir_stat(top, ATTACHMENTS_FOLDER, &stamp) && stamp.kind != FILE_FOLDER)
        dir_remove_file(top, ATTACHMENTS_FOLDER);
    return agent_files_remove(home->run->terms.agent, home->path, err);
}

/* NULL if it can be kept. */
static const char *sweep_home(const struct home *home, struct sweep *sweep) {
    const struct run *run = home->run;
    AUTO_DIR struct dir *top = open_unlinked(home->path);
    struct error unclear;
    if (!top && errno == ENOENT)
        return NULL;
    if (!top || !agent_files_remove(run->terms.agent, home->path, &unclear) ||
        !sweep_folder(sweep, top, 0) || sweep->failed)
        return "it could not be cleared of the agent's own files";
    struct disk disk = os_disk(home->path);
    uint64_t others = home->workspace_bytes - SMALLER(home->workspace_bytes, home->record.bytes);
    bool is_too_large = limit_exceeded(run->terms.limits.disk_bytes, others + sweep->taken.bytes) ||
                        disk_is_hogged(&disk, sweep->taken) ||
                        !disk_has_room(&disk, FLOOR_NEW_WORK, (struct disk_amount){0});
    return sweep->taken.inodes > 0 && is_too_large ? "the host has no room for it" : NULL;
}

static void put_away(struct home *home, struct run *current, const struct string_list *secrets,
                     const struct error *failure) {
    struct sweep sweep = {secrets, .search_since_ns = home->opened_ns};
    const char *objection = sweep_home(home, &sweep);
    AUTO_FREE char *stored = path_join(home->workspace, KEPT_HOME);
    if (!objection && sweep.taken.inodes > 0 && !os_rename(home->path, stored))
        objection = "it could not be stored";
    home->record.bytes = sweep.taken.bytes;
    /* After such a failure, files that setup made may be removed from the project. */
    if (failure->code == ERROR_RESOURCE_LIMIT)
        free(STEAL(home->record.setup));
    if (objection)
        home_record_free(&home->record);
    struct error err;
    if (!home_record_save(home->workspace, &home->record, &err)) {
        objection = "the host has no room for it";
        folder_discard(stored);
        if (!home_record_save(home->workspace, &(struct home_record){0}, &err) && current)
            current->lease->doomed = true;
    }
    folder_discard(home->path);

    if (!current)
        return;
    if (objection) {
        AUTO_FREE char *text = text_format(
            "The agent's home was not kept, since %s. The next turn has a new one.", objection);
        recorder_notice(current, text);
    } else if (sweep.removed > 0) {
        recorder_notice(current,
                        "Files of the agent's home that held a secret of the host, or could "
                        "not be searched for one, were not kept.");
    }
}

void home_close(struct home *home, struct run *current, const struct string_list *secrets,
                const struct error *failure) {
    if (home->lasts)
        put_away(home, current, secrets, failure);
    home_record_free(&home->record);
    free(home->workspace);
    free(home->path);
}
