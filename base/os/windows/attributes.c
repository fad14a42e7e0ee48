/* The part of base/os/dir.h that reads and writes attributes. */
#include "base/memory.h"
#include "base/os/windows/dir_internal.h"
#include "base/text.h"

/* Not "system", which marks the files that stand for links. */
enum { KEPT_FLAGS = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED };

/* Each is kept as a security descriptor that has this part alone. */
static const struct part {
    const char *name;
    SECURITY_INFORMATION which;
    DWORD access;
} parts[] = {
    {"owner", OWNER_SECURITY_INFORMATION, WRITE_OWNER},
    {"ACL", DACL_SECURITY_INFORMATION, WRITE_DAC},
};

static void read_part(HANDLE entry, const struct part *part, struct attributes *out) {
    DWORD size = 0;
    GetKernelObjectSecurity(entry, part->which, NULL, 0, &size);
    AUTO_FREE char *descriptor = memory_alloc((size_t)size + 1);
    if (size > 0 && GetKernelObjectSecurity(entry, part->which, descriptor, size, &size))
        attributes_add(out, part->name, descriptor, GetSecurityDescriptorLength(descriptor));
}

/* Only that they are there is noted, so a copy lacks them and is known to. */
static void note_streams(HANDLE entry, DWORD flags, struct attributes *out) {
    enum { LIST_BYTES = 4096 };
    AUTO_FREE FILE_STREAM_INFO *first = memory_alloc(LIST_BYTES);
    bool listed = GetFileInformationByHandleEx(entry, FileStreamInfo, first, LIST_BYTES);
    if (listed ? first->NextEntryOffset != 0 : GetLastError() == ERROR_MORE_DATA)
        attributes_add(out, "alternate data streams", "", 0);
    if (flags & FILE_ATTRIBUTE_ENCRYPTED)
        attributes_add(out, "encryption", "", 0);
}

bool dir_read_attributes(const struct dir *dir, const char *name, struct attributes *out) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, READ_CONTROL);
    BY_HANDLE_FILE_INFORMATION file;
    struct file_stamp stamp;
    if (!entry || !handle_stamp(entry, &stamp) ||
        !succeeded(GetFileInformationByHandle(entry, &file)))
        return false;
    *out = (struct attributes){.mode = stamp.mode,
                               .flags = file.dwFileAttributes & KEPT_FLAGS,
                               .links = file.nNumberOfLinks};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        read_part(entry, &parts[i], out);
    note_streams(entry, file.dwFileAttributes, out);
    return true;
}

static bool set_part(const struct dir *dir, const char *name, const struct part *part,
                     const struct buffer *value) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, part->access);
    AUTO_FREE SECURITY_DESCRIPTOR_RELATIVE *descriptor =
        memory_alloc(LARGER(value->size, sizeof *descriptor));
    memcpy(descriptor, buffer_text(value), value->size);
    /* Without the request, the kernel drops the mark that lets a folder's changes reach the file.
     */
    if (descriptor->Control & SE_DACL_AUTO_INHERITED)
        descriptor->Control |= SE_DACL_AUTO_INHERIT_REQ;
    return entry && SetKernelObjectSecurity(entry, part->which, descriptor);
}

static bool set_named(const struct dir *dir, const char *name, const struct attribute *attribute) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_equal(attribute->name, parts[i].name))
            return set_part(dir, name, &parts[i], &attribute->value);
    return false;
}

static bool set_flags(const struct dir *dir, const char *name, const struct attributes *wanted) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, FILE_WRITE_ATTRIBUTES);
    FILE_BASIC_INFO old;
    if (!entry || !GetFileInformationByHandleEx(entry, FileBasicInfo, &old, sizeof old))
        return false;
    DWORD flags = (old.FileAttributes & ~(DWORD)KEPT_FLAGS) | wanted->flags;
    /* 0 would leave them as they are. */
    FILE_BASIC_INFO basic = {.FileAttributes = flags ? flags : FILE_ATTRIBUTE_NORMAL};
    return SetFileInformationByHandle(entry, FileBasicInfo, &basic, sizeof basic) &&
           handle_set_mode(entry, wanted->mode);
}

bool dir_write_attributes(const struct dir *dir, const char *name, const struct attributes *wanted,
                          struct string_list *lost) {
    AUTO_ATTRIBUTES struct attributes now = {0};
    if (!dir_read_attributes(dir, name, &now))
        return false;
    if ((now.flags != wanted->flags || (now.mode ^ wanted->mode) & 0200) &&
        !set_flags(dir, name, wanted))
        string_list_add(lost, "flags");
    for (size_t i = 0; i < wanted->count; i++)
        if (!attributes_hold(&now, &wanted->named[i]) && !set_named(dir, name, &wanted->named[i]))
            string_list_add(lost, wanted->named[i].name);
    return true;
}
