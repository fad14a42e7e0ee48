#include "server/copy/family.h"

#include "base/file.h"
#include "base/memory.h"
#include "server/run/folders.h"
#include "server/store/workspaces.h"

enum { FORMAT = 1 };

static const char file_name[] = "family.json";

/* Zeroed where there is none. */
struct family {
    uint64_t inode, members, bytes;
};

static struct family family_of(const char *folder) {
    AUTO_FREE char *path = path_join(folder, file_name);
    AUTO_BUFFER struct buffer text = {0};
    struct file_stamp stamp;
    struct error damaged;
    if (!os_stat(path, &stamp))
        return (struct family){0};
    AUTO_JSON json_t *stored =
        file_read(path, KB, &text, &damaged) ? json_parse(text.data, text.size) : NULL;
    int64_t bytes =
        json_get_integer(stored, "format") == FORMAT ? json_get_integer(stored, "bytes") : 0;
    return (struct family){stamp.inode, LARGER(stamp.links, 1), (uint64_t)LARGER(bytes, 0)};
}

bool family_has(const char *folder) {
    return family_of(folder).members > 0;
}

uint64_t family_charge(const char *folder) {
    struct family family = family_of(folder);
    return family.members > 0 ? family.bytes / family.members : 0;
}

uint64_t family_charge_of_others(const char *folder) {
    struct family family = family_of(folder);
    return family.members > 0 ? family.bytes - family.bytes / family.members : 0;
}

bool family_found(const char *folder, uint64_t bytes, struct error *err) {
    AUTO_FREE char *path = path_join(folder, file_name);
    AUTO_JSON json_t *stored = json_pack("{si sI}", "format", FORMAT, "bytes", (json_int_t)bytes);
    AUTO_FREE char *text = json_to_text(stored);
    return file_replace(path, text, strlen(text), SURVIVE_CRASH, err);
}

/* A charge that this misses is right again after the member's next change. */
static void recharge(struct store *store, struct family before, uint64_t members) {
    int64_t more = (int64_t)(before.bytes / members) - (int64_t)(before.bytes / before.members);
    AUTO_STRINGS struct string_list ids = {0};
    struct error err;
    bool done = workspaces_idle(store, INT64_MAX, &ids, &err);
    for (size_t i = 0; done && i < ids.count; i++) {
        AUTO_FREE char *folder = folder_path(store_folder(store), WORKSPACES, ids.items[i]);
        done = family_of(folder).inode != before.inode ||
               workspaces_add_bytes(store, ids.items[i], more, &err);
    }
    if (!done)
        fprintf(stderr, "guestroom: %s\n", err.message);
}

static pthread_mutex_t membership = PTHREAD_MUTEX_INITIALIZER;

bool family_join(struct store *store, const char *folder, const char *member, struct error *err) {
    LOCK_SCOPE(&membership);
    AUTO_FREE char *theirs = path_join(member, file_name);
    AUTO_FREE char *own = path_join(folder, file_name);
    struct family family = family_of(member);
    if (family.members == 0 || !os_link(theirs, own))
        return error_system(err, "cannot make %s", own);
    recharge(store, family, family.members + 1);
    return true;
}

void family_leave(struct store *store, const char *folder) {
    LOCK_SCOPE(&membership);
    AUTO_FREE char *path = path_join(folder, file_name);
    struct family family = family_of(folder);
    if (family.members > 0 && os_remove_file(path) && family.members > 1)
        recharge(store, family, family.members - 1);
}
