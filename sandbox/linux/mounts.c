#include "sandbox/linux/mounts.h"

#include "base/file.h"
#include "base/memory.h"
#include "sandbox/options.h"
#include "sandbox/paths.h"

#include <glob.h>

/* Each list holds shell patterns, separated by spaces. */

/* Where /usr is merged, these are links, and every jail has them. */
#define ROOT_FOLDERS "/bin /sbin /lib /lib32 /lib64 /libx32"
#define LOADERS "/lib/ld-*.so* /lib64/ld-*.so* /usr/lib/ld-*.so* /usr/lib64/ld-*.so*"

/* Debian keeps libraries apart from the programs in /usr/lib; others do not. */
#define LIBRARIES_APART "/usr/lib/*-linux-gnu* /lib/*-linux-gnu*"
#define LIBRARIES_BESIDE "/usr/lib/locale /usr/lib/ssl /usr/lib/python3*"
#define LIBRARIES_MIXED "/usr/lib /lib"
#define LIBRARIES_ALWAYS "/usr/lib64 /lib64 /usr/share"

/* Where links in /etc lead. */
#define BEHIND_ETC "/usr/lib/os-release /var/lib/ca-certificates /var/lib/texmf"

/* Local settings, and under WSL the Windows drivers. */
#define HIDDEN_IN_USR "/usr/etc /usr/local/etc /usr/lib/wsl"

void mounts_expand(const char *patterns, struct string_list *out) {
    AUTO_STRINGS struct string_list list = {0};
    string_list_split(&list, patterns, " ");
    for (size_t i = 0; i < list.count; i++) {
        glob_t found;
        if (glob(list.items[i], 0, NULL, &found) != 0)
            continue;
        for (size_t j = 0; j < found.gl_pathc; j++)
            string_list_add(out, found.gl_pathv[j]);
        globfree(&found);
    }
}

/* Adds the link if `path` is one, and returns where it leads; NULL if that does not exist. */
static char *follow(struct mounts *mounts, const char *path) {
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real_parent = os_real_path(parent);
    char *target = os_real_path(path);
    if (!target || !real_parent)
        return target;
    AUTO_FREE char *place = path_join(real_parent, path_name(path));
    bool is_new = !text_equal(place, target);
    for (size_t i = 0; is_new && i < mounts->links.count; i += 2)
        is_new = !text_equal(place, mounts->links.items[i]);
    if (is_new) {
        string_list_add(&mounts->links, place);
        string_list_add(&mounts->links, target);
    }
    return target;
}

void mounts_show(struct mounts *mounts, const char *path) {
    AUTO_FREE char *target = follow(mounts, path);
    if (target)
        string_list_add_new(&mounts->shown, target);
}

static char *source_of(const struct mounts *mounts, const char *path) {
    return mounts->usr && path_is_within(path, "/usr")
               ? text_format("%s%s", mounts->usr, path + strlen("/usr"))
               : text_copy(path);
}

/* NULL where there is nothing to cover, as behind a folder that `usr` keeps closed. */
static char *place_to_cover(const struct mounts *mounts, const char *path) {
    AUTO_FREE char *target = os_real_path(path);
    AUTO_FREE char *source = target ? source_of(mounts, target) : NULL;
    return source && (text_equal(source, target) || file_exists(source)) ? STEAL(target) : NULL;
}

void mounts_hide(struct mounts *mounts, const char *path) {
    AUTO_FREE char *target = place_to_cover(mounts, path);
    if (target && !text_equal(target, "/"))
        string_list_add_new(&mounts->hidden, target);
}

void mounts_replace(struct mounts *mounts, const char *file, const char *by) {
    AUTO_FREE char *target = place_to_cover(mounts, file);
    if (target)
        ADD_WORDS(&mounts->replaced, target, by);
}

void mounts_hide_home(struct mounts *mounts, const char *path) {
    const char *const system_folders[] = {"/bin", "/sbin", "/usr", "/usr/bin", "/usr/sbin"};
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (text_equal(path, system_folders[i]))
            return;
    mounts_hide(mounts, path);
}

static void add_link_only(struct mounts *mounts, const char *path) {
    free(follow(mounts, path));
}

/* Returns whether any path matched. */
static bool for_each(const char *patterns, void (*add)(struct mounts *, const char *),
                     struct mounts *mounts) {
    AUTO_STRINGS struct string_list paths = {0};
    mounts_expand(patterns, &paths);
    for (size_t i = 0; i < paths.count; i++)
        add(mounts, paths.items[i]);
    return paths.count > 0;
}

void mounts_add_system(struct mounts *mounts, bool shell) {
    if (shell) {
        for_each("/usr " ROOT_FOLDERS, mounts_show, mounts);
    } else {
        bool apart = for_each(LIBRARIES_APART, mounts_show, mounts);
        for_each(apart ? LIBRARIES_BESIDE " " LOADERS : LIBRARIES_MIXED, mounts_show, mounts);
        for_each(LIBRARIES_ALWAYS, mounts_show, mounts);
        for_each(ROOT_FOLDERS, add_link_only, mounts);
    }
    for_each(BEHIND_ETC, mounts_show, mounts);
    for_each(HIDDEN_IN_USR, mounts_hide, mounts);
}

void mounts_list_loaders(struct string_list *out) {
    mounts_expand(LOADERS, out);
}

/* The length of the nearest folder in the list that holds `path` and is not `path`, or 0. */
static size_t nearest(const struct string_list *folders, const char *path) {
    size_t length = 0;
    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i]) && !text_equal(path, folders->items[i]))
            length = LARGER(length, strlen(folders->items[i]));
    return length;
}

/* Whether a folder above it already brings the path into the jail. */
static bool comes_along(const struct mounts *mounts, const char *path) {
    return nearest(&mounts->shown, path) > nearest(&mounts->hidden, path);
}

void mounts_add_options(const struct mounts *mounts, struct string_list *out) {
    /* Sorted, a folder comes before what it holds. */
    AUTO_STRINGS struct string_list paths = {0};
    string_list_add_all(&paths, &mounts->shown);
    for (size_t i = 0; i < mounts->hidden.count; i++)
        string_list_add_new(&paths, mounts->hidden.items[i]);
    string_list_sort(&paths);

    AUTO_STRINGS struct string_list last = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        bool hidden = string_list_has(&mounts->hidden, path);
        if (hidden && comes_along(mounts, path)) {
            ADD_WORDS(out, "--tmpfs", path);
            ADD_WORDS(&last, "--remount-ro", path);
        } else if (!hidden && !comes_along(mounts, path)) {
            /* What is picked out of a hidden folder, such as the helper, is not for all to read. */
            AUTO_FREE char *source = source_of(mounts, path);
            ADD_WORDS(out, "--ro-bind", nearest(&mounts->hidden, path) ? path : source, path);
        }
    }
    for (size_t i = 0; i < mounts->replaced.count; i += 2)
        if (comes_along(mounts, mounts->replaced.items[i]))
            ADD_WORDS(out, "--ro-bind", mounts->replaced.items[i + 1], mounts->replaced.items[i]);
    for (size_t i = 0; i < mounts->links.count; i += 2)
        if (!comes_along(mounts, mounts->links.items[i]))
            ADD_WORDS(out, "--symlink", mounts->links.items[i + 1], mounts->links.items[i]);
    string_list_add_all(out, &last);
}

void mounts_free(struct mounts *mounts) {
    string_list_free(&mounts->shown);
    string_list_free(&mounts->hidden);
    string_list_free(&mounts->replaced);
    string_list_free(&mounts->links);
}
