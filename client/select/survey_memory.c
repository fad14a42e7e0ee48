#include "client/select/survey_memory.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/watch.h"

struct folder {
    struct surveyed_folder found;
    char *path;
    struct folder *parent, *first_child, *next_sibling;
    /* From scope_digest and scope_is_needed. */
    uint64_t rules;
    bool is_needed;

    /* The rest is of the survey that is going on. */
    uint64_t stamps_in_mirror;
    bool is_listed;
    /* It, or a folder below it, is to be listed or has rules to read. */
    bool is_wanted;
    bool is_entered;
    bool is_gone;
};

struct survey_memory {
    /* NULL if it serves for one survey. */
    struct watch *watch;
    int64_t began_ms;
    bool had_included;
    /* Guards the next four during a walk. A folder comes after its parent. */
    pthread_mutex_t lock;
    struct folder **folders;
    size_t count, capacity;
    /* By path: the place in `folders`. */
    json_t *places;
    /* For each entry of the mirror, its folder or NULL. */
    struct folder **of_entry;
};

struct survey_memory *survey_memory_new(bool is_watched) {
    struct survey_memory *memory = memory_alloc(sizeof *memory);
    *memory = (struct survey_memory){is_watched ? watch_new(WATCH_PLAIN) : NULL,
                                     .lock = PTHREAD_MUTEX_INITIALIZER, .places = json_object()};
    return memory;
}

static void tally_clear(struct tally *tally) {
    for (size_t i = 0; i < tally->kept_count; i++)
        free(tally->kept[i].path);
    free(tally->kept);
    *tally = (struct tally){0};
}

static void folder_free(struct folder *folder) {
    tally_clear(&folder->found.tally);
    free(folder->path);
    free(folder);
}

void survey_memory_forget(struct survey_memory *memory) {
    while (memory->count > 0)
        folder_free(memory->folders[--memory->count]);
    json_object_clear(memory->places);
    free(STEAL(memory->of_entry));
}

void survey_memory_release(struct survey_memory **owner) {
    AUTO_FREE struct survey_memory *memory = STEAL(*owner);
    if (!memory)
        return;
    survey_memory_forget(memory);
    watch_release(&memory->watch);
    json_decref(memory->places);
    free(memory->folders);
    pthread_mutex_destroy(&memory->lock);
}

static struct folder *find(const struct survey_memory *memory, const char *path) {
    const json_t *place = json_object_get(memory->places, path);
    return place ? memory->folders[json_integer_value(place)] : NULL;
}

static void enlist(struct survey_memory *memory, struct folder *folder) {
    memory->folders =
        memory_make_room(memory->folders, memory->count, &memory->capacity, sizeof(void *));
    json_object_set_new_nocheck(memory->places, folder->path,
                                json_integer((json_int_t)memory->count));
    memory->folders[memory->count++] = folder;
    folder->first_child = NULL;
    if (folder->parent) {
        folder->next_sibling = folder->parent->first_child;
        folder->parent->first_child = folder;
    }
}

/* Most entries follow another of the same folder. */
static void sum_mirror(struct survey_memory *memory, const struct mirror *mirror) {
    memory->of_entry = memory_resize(NULL, mirror_count(mirror), sizeof(void *));
    AUTO_BUFFER struct buffer last = {0};
    struct folder *folder = find(memory, "");
    for (size_t i = 0; i < mirror_count(mirror); i++) {
        const struct mirror_entry *entry = mirror_at(mirror, i);
        const char *path = mirror_path(mirror, entry);
        const char *slash = strrchr(path, '/');
        size_t length = slash ? (size_t)(slash - path) : 0;
        if (length != last.size || memcmp(path, buffer_text(&last), length) != 0) {
            buffer_resize(&last, 0);
            buffer_add(&last, path, length);
            folder = find(memory, buffer_text(&last));
        }
        memory->of_entry[i] = folder;
        if (folder)
            folder->stamps_in_mirror += entry->stamp;
    }
}

int64_t survey_memory_begin(struct survey_memory *memory, const struct dir *top,
                            const struct mirror *mirror, int64_t now_ms) {
    if (memory->watch)
        watch_catch_up(memory->watch, top);
    if (!memory->watch || !watch_is_on(memory->watch) ||
        memory->had_included != mirror->has_included)
        survey_memory_forget(memory);
    int64_t last_ms = memory->began_ms;
    memory->began_ms = now_ms;
    memory->had_included = mirror->has_included;
    if (memory->count == 0)
        return 0;

    sum_mirror(memory, mirror);
    bool lists_all = true;
    for (size_t i = memory->count; i-- > 0;) {
        struct folder *folder = memory->folders[i];
        const struct tally *tally = &folder->found.tally;
        folder->is_listed = tally->is_restless || tally->stamps != folder->stamps_in_mirror ||
                            !watch_is_quiet(memory->watch, folder->path);
        folder->is_wanted |= folder->is_listed || folder->is_needed;
        if (folder->parent)
            folder->parent->is_wanted |= folder->is_wanted;
        lists_all &= folder->is_listed;
    }
    return lists_all ? 0 : last_ms;
}

static struct folder *find_or_add(struct survey_memory *memory, const char *path,
                                  const struct surveyed_folder *outer) {
    LOCK_SCOPE(&memory->lock);
    struct folder *folder = find(memory, path);
    if (!folder) {
        folder = memory_alloc(sizeof *folder);
        *folder = (struct folder){
            .path = text_copy(path), .parent = (struct folder *)outer, .is_listed = true};
        enlist(memory, folder);
    }
    return folder;
}

struct surveyed_folder *survey_memory_enter(struct survey_memory *memory, struct scopes *scopes,
                                            const struct dir *dir, const char *path,
                                            const struct surveyed_folder *outer) {
    struct folder *folder = find_or_add(memory, path, outer);
    /* Before its rules are read, so that a later change to them gives notice. */
    if (memory->watch && folder->is_listed)
        watch_add(memory->watch, dir, path);
    const struct scope *scope = scope_enter(scopes, dir, path, outer ? outer->scope : NULL);
    folder->found.scope = scope;
    folder->is_entered = true;
    if (!memory->watch)
        return &folder->found;
    uint64_t rules = scope_digest(scopes, scope, outer ? ((const struct folder *)outer)->rules : 0);
    folder->is_listed |= rules != folder->rules;
    folder->rules = rules;
    if (folder->is_listed)
        tally_clear(&folder->found.tally);
    return &folder->found;
}

bool survey_memory_recall(const struct surveyed_folder *found, struct string_list *subfolders) {
    const struct folder *folder = (const struct folder *)found;
    if (folder->is_listed)
        return false;
    for (const struct folder *child = folder->first_child; child; child = child->next_sibling)
        if (child->is_wanted)
            string_list_add(subfolders, child->path);
    return true;
}

static void add_tally(struct tally *total, const struct tally *tally) {
    total->files += tally->files;
    total->bytes += tally->bytes;
    for (size_t i = 0; i < tally->kept_count; i++) {
        total->kept = memory_make_room(total->kept, total->kept_count, &total->kept_capacity,
                                       sizeof *total->kept);
        total->kept[total->kept_count] = tally->kept[i];
        total->kept[total->kept_count++].path = text_copy(tally->kept[i].path);
    }
}

static void drop_gone(struct survey_memory *memory) {
    size_t count = memory->count;
    memory->count = 0;
    json_object_clear(memory->places);
    for (size_t i = 0; i < count; i++) {
        if (memory->folders[i]->is_gone)
            folder_free(memory->folders[i]);
        else
            enlist(memory, memory->folders[i]);
    }
}

struct tally survey_memory_end(struct survey_memory *memory, struct mirror *mirror) {
    struct tally total = {0};
    bool any_gone = false;
    for (size_t i = 0; i < memory->count; i++) {
        struct folder *folder = memory->folders[i];
        const struct folder *parent = folder->parent;
        folder->is_gone = !folder->is_entered &&
                          (!parent || parent->is_gone || parent->is_listed || folder->is_wanted);
        any_gone |= folder->is_gone;
        if (folder->is_entered)
            folder->is_needed =
                scope_is_needed(folder->found.scope, folder->found.tally.kept_count == 0);
        if (!folder->is_gone)
            add_tally(&total, &folder->found.tally);
    }
    /* The sums agree, so the entries with a stamp are the files that were found there. */
    for (size_t i = 0; memory->of_entry && i < mirror_count(mirror); i++) {
        const struct folder *folder = memory->of_entry[i];
        if (folder && !folder->is_listed && !folder->is_gone)
            mirror_at(mirror, i)->shared = mirror_at(mirror, i)->stamp != 0;
    }
    free(STEAL(memory->of_entry));
    if (any_gone)
        drop_gone(memory);
    for (size_t i = 0; i < memory->count; i++) {
        struct folder *folder = memory->folders[i];
        folder->stamps_in_mirror = 0;
        folder->is_wanted = folder->is_entered = false;
    }
    return total;
}
