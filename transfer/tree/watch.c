#include "transfer/tree/watch.h"

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/os/notifier.h"
#include "base/os/system.h"
#include "base/text.h"

/* What gave no notice is found after this long at the latest. */
enum { TRUST_MS = 10 * 60 * 1000 };

struct watch {
    enum watch_care care;
    pthread_mutex_t lock;
    /* NULL while the tree is not watched. */
    struct notifier *notifier;
    /* Each folder's path, by its number in decimal. */
    json_t *paths;
    /* By path, for each folder that is watched: whether it is quiet, or null if another may have
     * taken its place. */
    json_t *folders;
    int64_t started_ms;
    /* It has more folders than may be watched, and is not tried again until TRUST_MS has passed. */
    bool is_too_large;
};

struct watch *watch_new(enum watch_care care) {
    struct watch *watch = memory_alloc(sizeof *watch);
    *watch = (struct watch){care, PTHREAD_MUTEX_INITIALIZER, .paths = json_object(),
                            .folders = json_object()};
    return watch;
}

static void stop(struct watch *watch) {
    notifier_close(STEAL(watch->notifier));
    json_object_clear(watch->paths);
    json_object_clear(watch->folders);
}

void watch_release(struct watch **owner) {
    AUTO_FREE struct watch *watch = STEAL(*owner);
    if (!watch)
        return;
    stop(watch);
    json_decref(watch->paths);
    json_decref(watch->folders);
    pthread_mutex_destroy(&watch->lock);
}

/* What one reading of the notices has shown. */
struct news {
    struct watch *watch;
    bool has_new_file;
    bool is_in_doubt;
    /* The paths of the folders below one that moved are no longer true. */
    bool has_moved_folder;
};

static void take_notice(void *context, const struct notice *notice) {
    struct news *news = context;
    struct watch *watch = news->watch;
    char number[16];
    snprintf(number, sizeof number, "%d", notice->folder);
    const char *folder = json_string_value(json_object_get(watch->paths, number));
    if (!folder)
        return;
    watch_disturb(watch, folder);
    if (notice->kind == NOTICE_CHANGED)
        return;

    bool may_hide_link = !notice->is_folder && notice->kind == NOTICE_REMOVED && news->has_new_file;
    news->has_new_file |= !notice->is_folder && notice->kind == NOTICE_MADE;
    if (notice->is_folder) {
        /* A removed folder says so itself only once no process has it open. */
        AUTO_FREE char *path = path_join(folder, notice->name);
        bool was_watched = json_object_get(watch->folders, path) != NULL;
        if (was_watched)
            json_object_set_new_nocheck(watch->folders, path, json_null());
        news->has_moved_folder |= was_watched && notice->kind == NOTICE_MOVED;
        /* A host puts its repository there for each run. */
        may_hide_link = notice->kind != NOTICE_REMOVED && !text_equal(path, ".git");
    }
    news->is_in_doubt |= may_hide_link && watch->care == WATCH_FOR_PASSING_LINKS;
}

void watch_catch_up(struct watch *watch, const struct dir *top) {
    /* By the clock on the wall, which goes on while the machine sleeps. */
    int64_t age_ms = os_now_ms() - watch->started_ms;
    bool is_old = age_ms < 0 || age_ms > TRUST_MS;
    struct news news = {.watch = watch};
    if (watch->is_too_large && !is_old)
        return;
    if (!watch->notifier || is_old || !notifier_read(watch->notifier, top, take_notice, &news) ||
        news.has_moved_folder) {
        stop(watch);
        watch->notifier = notifier_open(top);
        watch->started_ms = os_now_ms();
        watch->is_too_large = false;
    }
    for (void *at = news.is_in_doubt ? json_object_iter(watch->folders) : NULL; at;
         at = json_object_iter_next(watch->folders, at))
        watch_disturb(watch, json_object_iter_key(at));
}

bool watch_is_on(const struct watch *watch) {
    return watch->notifier != NULL;
}

void watch_list_quiet(const struct watch *watch, struct string_list *out) {
    const char *path = NULL;
    json_t *is_quiet = NULL;
    json_object_foreach (watch->folders, path, is_quiet) {
        if (json_is_true(is_quiet))
            string_list_add(out, path);
    }
}

bool watch_is_quiet(struct watch *watch, const char *path) {
    LOCK_SCOPE(&watch->lock);
    return json_is_true(json_object_get(watch->folders, path));
}

void watch_add(struct watch *watch, const struct dir *folder, const char *path) {
    LOCK_SCOPE(&watch->lock);
    if (!watch->notifier)
        return;
    int added = notifier_add(watch->notifier, folder);
    if (added < 0) {
        watch->is_too_large = true;
        stop(watch);
        return;
    }
    char number[16];
    snprintf(number, sizeof number, "%d", added);
    /* It has moved since it was added. */
    const char *former = json_string_value(json_object_get(watch->paths, number));
    if (former && !text_equal(former, path)) {
        stop(watch);
        return;
    }
    json_object_set_new(watch->paths, number, json_string_nocheck(path));
    json_object_set_new_nocheck(watch->folders, path, json_true());
}

bool watch_renew(struct watch *watch, const char *path) {
    LOCK_SCOPE(&watch->lock);
    return json_is_boolean(json_object_get(watch->folders, path)) &&
           json_object_set_new_nocheck(watch->folders, path, json_true()) == 0;
}

void watch_disturb(struct watch *watch, const char *path) {
    LOCK_SCOPE(&watch->lock);
    if (json_is_true(json_object_get(watch->folders, path)))
        json_object_set_new_nocheck(watch->folders, path, json_false());
}
