/* base/os/posix/attributes_internal.h: the attributes for which each system has its own calls. */
#pragma once

#include "base/os/attributes.h"

/* Sets `flags` and the named attributes. What the file system lacks, or hides, is left out. */
void native_attributes_read(int fd, struct attributes *out);
MUST_CHECK bool native_attribute_set(int fd, const struct attribute *attribute);
MUST_CHECK bool native_attribute_remove(int fd, const char *name);
bool native_attribute_is_acl(const char *name);
MUST_CHECK bool native_flags_set(int fd, uint32_t flags);
