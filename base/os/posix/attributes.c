/* The part of base/os/dir.h that reads and writes attributes. */
#include "base/os/posix/attributes_internal.h"
#include "base/os/posix/dir_internal.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Leaves *fd at -1 for a link, which has only an owner and a group. */
static bool open_and_read(const struct dir *dir, const char *name, int *fd,
                          struct attributes *out) {
    struct stat status;
    if (fstatat(dir->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    *out = (struct attributes){.mode = status.st_mode & 07777U,
                               .owner = status.st_uid,
                               .group = status.st_gid,
                               .links = (uint32_t)status.st_nlink};
    if (S_ISLNK(status.st_mode))
        return true;
    *fd = dir_open_file(dir, name);
    if (*fd >= 0)
        native_attributes_read(*fd, out);
    return *fd >= 0;
}

bool dir_read_attributes(const struct dir *dir, const char *name, struct attributes *out) {
    AUTO_CLOSE int fd = -1;
    return open_and_read(dir, name, &fd, out);
}

static bool kept(bool done, const char *what, struct string_list *lost) {
    if (!done)
        string_list_add(lost, what);
    return done;
}

/* Sets either the ACLs or all the others. */
static bool set_named(int fd, const struct attributes *now, const struct attributes *wanted,
                      bool acls, struct string_list *lost) {
    size_t lost_before = lost->count;
    for (size_t i = 0; i < wanted->count; i++) {
        const struct attribute *each = &wanted->named[i];
        if (native_attribute_is_acl(each->name) == acls && !attributes_hold(now, each))
            kept(native_attribute_set(fd, each), acls ? "ACL" : each->name, lost);
    }
    /* A new file inherits its folder's ACL, which the old one may not have had. */
    for (size_t i = 0; acls && i < now->count; i++) {
        const char *name = now->named[i].name;
        if (native_attribute_is_acl(name) && !attributes_find(wanted, name))
            kept(native_attribute_remove(fd, name), "ACL", lost);
    }
    return lost->count == lost_before;
}

static bool set_owner(const struct dir *dir, const char *name, uid_t owner, gid_t group) {
    return fchownat(dir->fd, name, owner, group, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool set_mode(int fd, uint32_t mode) {
    struct stat status;
    return (fstat(fd, &status) == 0 && (status.st_mode & 07777U) == mode) ||
           fchmod(fd, (mode_t)mode) == 0;
}

/* The order matters: a change of owner clears setuid and capabilities, and an ACL sets the mode,
 * which may then forbid writing the other attributes. */
bool dir_write_attributes(const struct dir *dir, const char *name, const struct attributes *wanted,
                          struct string_list *lost) {
    AUTO_CLOSE int fd = -1;
    AUTO_ATTRIBUTES struct attributes now = {0};
    if (!open_and_read(dir, name, &fd, &now))
        return false;
    bool same_owner = now.owner == wanted->owner ||
                      kept(set_owner(dir, name, wanted->owner, (gid_t)-1), "owner", lost);
    bool same_group = now.group == wanted->group ||
                      kept(set_owner(dir, name, (uid_t)-1, wanted->group), "group", lost);
    if (fd < 0)
        return true;
    set_named(fd, &now, wanted, false, lost);
    bool same_acl = set_named(fd, &now, wanted, true, lost);

    uint32_t mode = same_owner ? wanted->mode : wanted->mode & ~(uint32_t)S_ISUID;
    /* These bits were another group's, or an ACL's mask: this group gets no more than anybody. */
    if (!same_group || !same_acl)
        mode &= ~(uint32_t)(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
    kept(set_mode(fd, mode), "mode", lost);
    kept(now.flags == wanted->flags || native_flags_set(fd, wanted->flags), "flags", lost);
    return true;
}
