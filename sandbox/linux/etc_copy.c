#include "sandbox/linux/etc_copy.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "sandbox/linux/etc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <xxhash.h>

/* A run may still be using an outdated copy, so it stays this long after its last start. */
enum { KEPT_MS = 7 * 24 * 3600 * 1000, MOST_FILE_BYTES = 8 * 1024 * 1024 };

/* With the boot's id, since a copy is not synced and a power cut may have left it short. */
static char *name_of_copy(const struct made_up_file *made_up) {
    AUTO_BUFFER struct buffer facts = {0};
    struct error ignored;
    if (!file_read("/proc/sys/kernel/random/boot_id", 64, &facts, &ignored))
        buffer_add_text(&facts, "no boot id");
    for (; made_up->path; made_up++)
        buffer_format(&facts, "%s%s", made_up->path, made_up->text);
    return text_format("etc-%016" PRIx64,
                       (uint64_t)XXH3_64bits_withSeed(facts.data, facts.size, etc_files_stamp()));
}

static char *place_for(const char *copy, const char *path, struct error *err) {
    AUTO_FREE char *place = text_format("%s%s", copy, path + strlen("/etc"));
    AUTO_FREE char *folder = path_parent(place);
    return file_exists(folder) || folder_make(folder, err) ? STEAL(place) : NULL;
}

/* Of two files for one place, the first stays. */
static bool add_file(const char *copy, const char *path, const char *bytes, size_t size,
                     struct error *err) {
    AUTO_FREE char *place = place_for(copy, path, err);
    if (!place)
        return false;
    mode_t mode = text_starts_with(bytes, "#!") ? 0700 : 0600;
    AUTO_CLOSE int fd = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return (fd < 0 ? errno == EEXIST : os_write(fd, bytes, size)) ||
           error_system(err, "cannot write %s", place);
}

static bool add_host_file(const char *copy, const char *path, struct error *err) {
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) > 0) {
        AUTO_FREE char *place = place_for(copy, path, err);
        return place && (symlink(target, place) == 0 || errno == EEXIST ||
                         error_system(err, "cannot write %s", place));
    }
    AUTO_BUFFER struct buffer content = {0};
    /* One that has just gone changes the stamp too. */
    return !file_read(path, MOST_FILE_BYTES, &content, err) ||
           add_file(copy, path, buffer_text(&content), content.size, err);
}

static bool fill(const char *copy, const struct made_up_file *made_up, struct error *err) {
    for (; made_up->path; made_up++)
        if (!add_file(copy, made_up->path, made_up->text, strlen(made_up->text), err))
            return false;
    AUTO_STRINGS struct string_list paths = {0};
    etc_files_list(&paths);
    for (size_t i = 0; i < paths.count; i++)
        if (!add_host_file(copy, paths.items[i], err))
            return false;
    return true;
}

static void remove_unused(const char *folder) {
    AUTO_STRINGS struct string_list names = {0};
    struct error ignored;
    if (!folder_list(folder, &names, &ignored))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct file_stamp stamp;
        if (text_starts_with(names.items[i], "etc-") && os_stat(path, &stamp) &&
            os_now_ms() - stamp.mtime_ns / 1000000 > KEPT_MS)
            remove_tree(path);
    }
}

static bool make(const char *folder, const char *path, const struct made_up_file *made_up,
                 struct error *err) {
    remove_unused(folder);
    AUTO_FREE char *draft = path_join(folder, "etc-draft-XXXXXX");
    if (!mkdtemp(draft))
        return error_system(err, "cannot write in %s", folder);
    /* Another run may have made the same one meanwhile. */
    bool made = fill(draft, made_up, err) && (os_rename(draft, path) || file_exists(path) ||
                                              error_system(err, "cannot write %s", path));
    remove_tree(draft);
    return made;
}

bool etc_copy_place(const char *state, const struct made_up_file *made_up, char **out,
                    struct error *err) {
    AUTO_FREE char *folder = path_join(state, "sandbox");
    AUTO_FREE char *name = name_of_copy(made_up);
    AUTO_FREE char *path = path_join(folder, name);
    if (utimensat(AT_FDCWD, path, NULL, 0) != 0 &&
        !(folder_make(folder, err) && make(folder, path, made_up, err)))
        return false;
    *out = STEAL(path);
    return true;
}
