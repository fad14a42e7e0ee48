#include "base/os/posix/attributes_internal.h"

#include "base/memory.h"
#include "base/text.h"

#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

/* Not immutable or append-only: such a file can't be replaced, and a copy could not be removed. */
enum {
    KEPT_FLAGS = FS_SECRM_FL | FS_UNRM_FL | FS_COMPR_FL | FS_NOCOMP_FL | FS_SYNC_FL |
                 FS_DIRSYNC_FL | FS_NODUMP_FL | FS_NOATIME_FL | FS_NOCOW_FL
};

static uint32_t all_flags(int fd) {
    uint32_t flags = 0;
    return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 ? flags : 0;
}

void native_attributes_read(int fd, struct attributes *out) {
    out->flags = all_flags(fd) & KEPT_FLAGS;
    if (flistxattr(fd, NULL, 0) <= 0)
        return;
    AUTO_FREE char *names = memory_alloc(XATTR_LIST_MAX);
    AUTO_FREE char *value = memory_alloc(XATTR_SIZE_MAX);
    ssize_t listed = flistxattr(fd, names, XATTR_LIST_MAX);
    for (const char *name = names; name - names < listed; name += strlen(name) + 1) {
        /* The kernel makes these two from the content and the inode. */
        if (text_equal(name, "security.ima") || text_equal(name, "security.evm"))
            continue;
        ssize_t size = fgetxattr(fd, name, value, XATTR_SIZE_MAX);
        if (size >= 0)
            attributes_add(out, name, value, (size_t)size);
    }
}

bool native_attribute_set(int fd, const struct attribute *attribute) {
    const struct buffer *value = &attribute->value;
    return fsetxattr(fd, attribute->name, buffer_text(value), value->size, 0) == 0;
}

bool native_attribute_remove(int fd, const char *name) {
    return fremovexattr(fd, name) == 0;
}

/* POSIX's, NFS's and CIFS's. */
bool native_attribute_is_acl(const char *name) {
    return text_starts_with(name, "system.");
}

/* Btrfs ignores a change of copy-on-write in a file that has content, so they are read back. */
bool native_flags_set(int fd, uint32_t flags) {
    uint32_t all = (all_flags(fd) & ~(uint32_t)KEPT_FLAGS) | (flags & KEPT_FLAGS);
    return ioctl(fd, FS_IOC_SETFLAGS, &all) == 0 && (all_flags(fd) & KEPT_FLAGS) == flags;
}
