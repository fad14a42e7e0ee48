#include "base/os/posix/attributes_internal.h"

#include "base/memory.h"
#include "base/text.h"

#include <sys/acl.h>
#include <sys/stat.h>

/* Zig's headers for macOS, with which it is cross-compiled, lack this one. */
#if __has_include(<sys/xattr.h>)
#include <sys/xattr.h>
#else
ssize_t flistxattr(int fd, char *names, size_t size, int options);
ssize_t fgetxattr(int fd, const char *name, void *value, size_t size, uint32_t position,
                  int options);
int fsetxattr(int fd, const char *name, const void *value, size_t size, uint32_t position,
              int options);
int fremovexattr(int fd, const char *name, int options);
#endif

/* The ACL, as text. No program can give an extended attribute this name. */
#define ACL_NAME "com.apple.system.Security"

/* Not immutable or append-only, which could not be removed, nor compressed, which is content. */
enum { KEPT_FLAGS = UF_NODUMP | UF_HIDDEN };

static void read_value(int fd, const char *name, struct attributes *out) {
    /* The system keeps these two itself, and refuses to have them set. */
    if (text_equal(name, "com.apple.provenance") || text_equal(name, "com.apple.macl"))
        return;
    ssize_t size = fgetxattr(fd, name, NULL, 0, 0, 0);
    if (size < 0)
        return;
    AUTO_FREE char *value = memory_alloc((size_t)size + 1);
    size = fgetxattr(fd, name, value, (size_t)size + 1, 0, 0);
    if (size >= 0)
        attributes_add(out, name, value, (size_t)size);
}

static void read_acl(int fd, struct attributes *out) {
    acl_t acl = acl_get_fd_np(fd, ACL_TYPE_EXTENDED);
    if (!acl)
        return;
    char *text = acl_to_text(acl, NULL);
    if (text) {
        attributes_add(out, ACL_NAME, text, strlen(text));
        acl_free(text);
    }
    acl_free(acl);
}

void native_attributes_read(int fd, struct attributes *out) {
    struct stat status;
    out->flags = fstat(fd, &status) == 0 ? status.st_flags & KEPT_FLAGS : 0;
    read_acl(fd, out);
    ssize_t listed = flistxattr(fd, NULL, 0, 0);
    if (listed <= 0)
        return;
    AUTO_FREE char *names = memory_alloc((size_t)listed);
    listed = flistxattr(fd, names, (size_t)listed, 0);
    for (const char *name = names; name - names < listed; name += strlen(name) + 1)
        read_value(fd, name, out);
}

/* Frees `acl`. */
static bool set_acl(int fd, acl_t acl) {
    if (!acl)
        return false;
    bool set = acl_set_fd_np(fd, acl, ACL_TYPE_EXTENDED) == 0;
    acl_free(acl);
    return set;
}

bool native_attribute_set(int fd, const struct attribute *attribute) {
    const char *value = buffer_text(&attribute->value);
    if (!native_attribute_is_acl(attribute->name))
        return fsetxattr(fd, attribute->name, value, attribute->value.size, 0, 0) == 0;
    /* A copy that may not be deleted could be neither moved into place nor removed. */
    return !(strstr(value, ":deny") && strstr(value, "delete")) &&
           set_acl(fd, acl_from_text(value));
}

bool native_attribute_remove(int fd, const char *name) {
    return native_attribute_is_acl(name) ? set_acl(fd, acl_init(0))
                                         : fremovexattr(fd, name, 0) == 0;
}

bool native_attribute_is_acl(const char *name) {
    return text_equal(name, ACL_NAME);
}

bool native_flags_set(int fd, uint32_t flags) {
    struct stat status;
    return fstat(fd, &status) == 0 &&
           fchflags(fd, (status.st_flags & ~(uint32_t)KEPT_FLAGS) | (flags & KEPT_FLAGS)) == 0;
}
