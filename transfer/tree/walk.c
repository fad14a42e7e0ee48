#include "transfer/tree/walk.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/thread_pool.h"

#include <errno.h>
#include <stdatomic.h>

/* A folder that waits to be listed. */
struct folder {
    struct folder *next;
    char *path;
    const void *outer_scope;
};

struct walk {
    const struct dir *top;
    const struct walk_hooks *hooks;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* Last in, first out, which keeps it short and each thread near where it was. */
    struct folder *waiting;
    /* Waiting or being listed. */
    size_t unfinished;
    atomic_bool failed;
    struct error *err;
};

/* One thread's place in the walk. */
struct walker {
    struct walk *walk;
    struct cursor *cursor;
    struct buffer path;
    size_t name_at;
    struct walk_entry entry;
    struct error err;
};

static void fail(struct walker *walker) {
    if (!atomic_exchange(&walker->walk->failed, true))
        *walker->walk->err = walker->err;
}

static void fail_unless_gone(struct walker *walker, const char *path) {
    if (errno == ENOENT || errno == ENOTDIR)
        return;
    error_format_system(&walker->err, "cannot read %s", *path ? path : "the project's folder");
    fail(walker);
}

static void add_folder(struct walker *walker, const char *path) {
    struct folder *folder = memory_alloc(sizeof *folder);
    folder->path = text_copy(path);
    folder->outer_scope = walker->entry.scope;

    struct walk *walk = walker->walk;
    LOCK_SCOPE(&walk->lock);
    folder->next = walk->waiting;
    walk->waiting = folder;
    walk->unfinished++;
    pthread_cond_signal(&walk->changed);
}

static bool visit_name(void *context, const char *name, enum file_kind kind) {
    (void)kind;
    struct walker *walker = context;
    struct walk_entry *entry = &walker->entry;
    buffer_resize(&walker->path, walker->name_at);
    buffer_add_text(&walker->path, name);
    entry->path = walker->path.data;
    entry->name = entry->path + walker->name_at;

    const struct walk_hooks *hooks = walker->walk->hooks;
    if (dir_stat(entry->parent, name, &entry->stamp)) {
        enum walk_step step = hooks->visit(hooks->context, entry, &walker->err);
        if (step == WALK_FAIL)
            fail(walker);
        if (step == WALK_ON && entry->stamp.kind == FILE_FOLDER)
            add_folder(walker, entry->path);
    } else {
        fail_unless_gone(walker, entry->path);
    }
    return !walker->walk->failed;
}

static void list_folder(struct walker *walker, const struct folder *folder) {
    const struct dir *dir = cursor_folder(walker->cursor, folder->path);
    if (!dir) {
        fail_unless_gone(walker, folder->path);
        return;
    }
    const struct walk_hooks *hooks = walker->walk->hooks;
    walker->entry = (struct walk_entry){.parent = dir};
    if (hooks->enter)
        walker->entry.scope = hooks->enter(hooks->context, dir, folder->path, folder->outer_scope);
    AUTO_STRINGS struct string_list recalled = {0};
    if (hooks->recall &&
        hooks->recall(hooks->context, folder->path, walker->entry.scope, &recalled)) {
        for (size_t i = 0; i < recalled.count; i++)
            add_folder(walker, recalled.items[i]);
        return;
    }
    buffer_resize(&walker->path, 0);
    buffer_add_text(&walker->path, folder->path);
    buffer_add_text(&walker->path, *folder->path ? "/" : "");
    walker->name_at = walker->path.size;
    if (!dir_list(dir, visit_name, walker))
        fail_unless_gone(walker, folder->path);
}

/* NULL when the walk is over. */
static struct folder *take_folder(struct walk *walk) {
    LOCK_SCOPE(&walk->lock);
    while (!walk->waiting && walk->unfinished > 0)
        pthread_cond_wait(&walk->changed, &walk->lock);
    struct folder *folder = walk->waiting;
    if (folder)
        walk->waiting = folder->next;
    return folder;
}

static void finish_folder(struct walk *walk, struct folder *folder) {
    free(folder->path);
    free(folder);
    LOCK_SCOPE(&walk->lock);
    if (--walk->unfinished == 0)
        pthread_cond_broadcast(&walk->changed);
}

static void list_folders(struct walk *walk, size_t most) {
    struct walker walker = {.walk = walk, .cursor = cursor_new(walk->top)};
    for (struct folder *folder = NULL; most-- > 0 && (folder = take_folder(walk));) {
        if (!walk->failed)
            list_folder(&walker, folder);
        finish_folder(walk, folder);
    }
    cursor_release(&walker.cursor);
    buffer_free(&walker.path);
}

static void *list_the_rest(void *walk) {
    list_folders(walk, SIZE_MAX);
    return NULL;
}

bool walk_tree(const struct dir *top, const struct walk_hooks *hooks, struct error *err) {
    struct walk walk = {.top = top, .hooks = hooks, .unfinished = 1, .err = err};
    pthread_mutex_init(&walk.lock, NULL);
    pthread_cond_init(&walk.changed, NULL);
    walk.waiting = memory_alloc(sizeof *walk.waiting);
    walk.waiting->path = text_copy("");

    /* A project with no folders is not worth a thread. */
    list_folders(&walk, 1);
    struct thread_pool pool = {0};
    if (walk.waiting)
        thread_pool_start(&pool, 1, list_the_rest, &walk);
    list_the_rest(&walk);
    thread_pool_join(&pool);

    pthread_cond_destroy(&walk.changed);
    pthread_mutex_destroy(&walk.lock);
    return !walk.failed;
}
