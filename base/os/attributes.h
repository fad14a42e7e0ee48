/* base/os/attributes.h: all that belongs to a file, link or folder besides its name, content and
 * times. base/os/dir.h reads and writes it. A zeroed struct is empty. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* An extended attribute, an ACL or a security label, in the system's own form. */
struct attribute {
    char *name;
    struct buffer value;
};

struct attributes {
    uint32_t mode;
    uint32_t owner;
    uint32_t group;
    /* Those of chattr, chflags or attrib that a copy can take. */
    uint32_t flags;
    /* How many names the file has. It is only read. */
    uint32_t links;
    struct attribute *named;
    size_t count;
    size_t capacity;
};

#define AUTO_ATTRIBUTES AUTO(attributes_free)

void attributes_free(struct attributes *attributes);
void attributes_add(struct attributes *attributes, const char *name, const void *value,
                    size_t size);
/* `out` is empty. */
void attributes_copy(const struct attributes *attributes, struct attributes *out);
/* NULL if there is none of that name. */
const struct attribute *attributes_find(const struct attributes *attributes, const char *name);
bool attributes_hold(const struct attributes *attributes, const struct attribute *attribute);

/* Whether the file runs with more rights than its caller's: setuid, setgid or capabilities. */
bool attributes_are_privileged(const struct attributes *attributes);
void attributes_drop_privileges(struct attributes *attributes);
