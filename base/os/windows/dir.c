#include "base/os/dir.h"

#include "base/memory.h"
#include "base/os/windows/dir_internal.h"
#include "base/os/windows/link_internal.h"
#include "base/text.h"
#include "base/windows_text.h"

#include <errno.h>
#include <fcntl.h>
#include <winternl.h>

struct dir {
    HANDLE handle;
};

#define FOLDER_ACCESS (FILE_LIST_DIRECTORY | FILE_TRAVERSE | FILE_READ_ATTRIBUTES)

struct opening {
    DWORD access;
    ULONG disposition;
    ULONG options;
    ULONG attributes;
};

/* Only the kernel's own call opens a name relative to a handle. It also takes the name as it is,
 * so that a file which an agent called "nul" or "a." can be read and removed. */
static HANDLE open_relative(const struct dir *dir, const char *name, struct opening how) {
    if (strpbrk(name, "\\/:") || text_equal(name, "..") || strlen(name) >= LONGEST_PATH) {
        errno = how.disposition == FILE_OPEN ? ENOENT : EINVAL;
        return NULL;
    }
    AUTO_FREE wchar_t *wide = wide_text(name);
    if (!wide)
        return NULL;
    UNICODE_STRING counted;
    RtlInitUnicodeString(&counted, wide);
    OBJECT_ATTRIBUTES object;
    InitializeObjectAttributes(&object, &counted, OBJ_CASE_INSENSITIVE, dir->handle, NULL);
    IO_STATUS_BLOCK ignored;
    HANDLE handle = NULL;
    NTSTATUS status =
        NtCreateFile(&handle, how.access | FILE_READ_ATTRIBUTES | SYNCHRONIZE, &object, &ignored,
                     NULL, how.attributes, SHARE_ALL, how.disposition,
                     how.options | FILE_SYNCHRONOUS_IO_NONALERT, 0, 0);
    return NT_SUCCESS(status) || fail_with_code(RtlNtStatusToDosError(status)) ? handle : NULL;
}

HANDLE dir_open_entry(const struct dir *dir, const char *name, DWORD access) {
    return open_relative(dir, name,
                         (struct opening){access, FILE_OPEN, FILE_OPEN_REPARSE_POINT, 0});
}

static bool may_create(const char *name) {
    return !windows_name_problem(name) || fail_with_errno(EINVAL);
}

static HANDLE create_file(const struct dir *dir, const char *name, ULONG attributes) {
    struct opening how = {GENERIC_READ | GENERIC_WRITE, FILE_CREATE, FILE_OPEN_REPARSE_POINT,
                          attributes};
    return may_create(name) ? open_relative(dir, name, how) : NULL;
}

static DWORD attributes_of(HANDLE entry) {
    FILE_BASIC_INFO basic = {0};
    GetFileInformationByHandleEx(entry, FileBasicInfo, &basic, sizeof basic);
    return basic.FileAttributes;
}

static bool stamp_entry(const struct dir *dir, const char *name, HANDLE entry,
                        struct file_stamp *out) {
    if (!handle_stamp(entry, out))
        return false;
    if (!link_is_possible(attributes_of(entry)))
        return true;
    AUTO_FREE char *target = dir_read_link(dir, name);
    if (target) {
        out->kind = FILE_LINK;
        out->mode = 0777;
        out->size = strlen(target);
    } else if (link_is_real(entry)) {
        out->kind = FILE_SPECIAL;
    }
    return true;
}

/* NULL with errno `otherwise` if the entry is of another kind. */
static HANDLE open_content(const struct dir *dir, const char *name, DWORD access,
                           enum file_kind kind, int otherwise) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, access);
    struct file_stamp stamp;
    if (!entry || !stamp_entry(dir, name, entry, &stamp))
        return NULL;
    if (stamp.kind != kind) {
        errno = otherwise;
        return NULL;
    }
    /* What is left is no link, but storage that a driver such as OneDrive's has to fill. */
    if (attributes_of(entry) & FILE_ATTRIBUTE_REPARSE_POINT)
        return open_relative(dir, name, (struct opening){access, FILE_OPEN, 0, 0});
    return STEAL(entry);
}

static struct dir *dir_from(HANDLE handle) {
    if (!handle)
        return NULL;
    struct dir *dir = memory_alloc(sizeof *dir);
    dir->handle = handle;
    return dir;
}

struct dir *dir_open(const char *path) {
    AUTO_HANDLE HANDLE handle = handle_open(path, FOLDER_ACCESS, 0);
    if (handle && !(attributes_of(handle) & FILE_ATTRIBUTE_DIRECTORY)) {
        errno = ENOTDIR;
        return NULL;
    }
    return dir_from(STEAL(handle));
}

struct dir *dir_open_child(const struct dir *dir, const char *name) {
    return dir_from(open_content(dir, name, FOLDER_ACCESS, FILE_FOLDER, ENOTDIR));
}

void dir_close(struct dir *dir) {
    if (dir)
        handle_release(&dir->handle);
    free(dir);
}

void dir_release(struct dir **owner) {
    dir_close(STEAL(*owner));
}

static bool visit_entry(const struct dir *dir, const FILE_ID_BOTH_DIR_INFO *entry,
                        dir_visitor *visit, void *context) {
    AUTO_FREE char *name =
        utf8_from_utf16(entry->FileName, entry->FileNameLength / sizeof(wchar_t));
    if (text_equal(name, ".") || text_equal(name, ".."))
        return true;
    bool folder = entry->FileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    struct file_stamp stamp = {.kind = folder ? FILE_FOLDER : FILE_REGULAR};
    if (link_is_possible(entry->FileAttributes) && !dir_stat(dir, name, &stamp))
        stamp.kind = FILE_NONE;
    return visit(context, name, stamp.kind);
}

bool dir_list(const struct dir *dir, dir_visitor *visit, void *context) {
    enum { BATCH_BYTES = 32 * 1024 };
    /* A handle of its own, so that listings do not share a position. */
    AUTO_HANDLE HANDLE listing =
        open_relative(dir, "", (struct opening){FOLDER_ACCESS, FILE_OPEN, FILE_DIRECTORY_FILE, 0});
    if (!listing)
        return false;
    AUTO_FREE char *batch = memory_alloc(BATCH_BYTES);
    while (GetFileInformationByHandleEx(listing, FileIdBothDirectoryInfo, batch, BATCH_BYTES)) {
        for (size_t at = 0, step = 1; step > 0; at += step) {
            const FILE_ID_BOTH_DIR_INFO *entry = (const void *)(batch + at);
            if (!visit_entry(dir, entry, visit, context))
                return true;
            step = entry->NextEntryOffset;
        }
    }
    return succeeded(GetLastError() == ERROR_NO_MORE_FILES);
}

bool dir_stat(const struct dir *dir, const char *name, struct file_stamp *out) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, 0);
    return entry && stamp_entry(dir, name, entry, out);
}

int dir_open_file(const struct dir *dir, const char *name) {
    return handle_to_fd(open_content(dir, name, GENERIC_READ, FILE_REGULAR, ELOOP), O_RDONLY);
}

int dir_open_to_write(const struct dir *dir, const char *name) {
    return handle_to_fd(open_content(dir, name, GENERIC_WRITE, FILE_REGULAR, ELOOP), 0);
}

char *dir_read_link(const struct dir *dir, const char *name) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, FILE_READ_DATA);
    return entry ? link_read(entry) : NULL;
}

int dir_create_file(const struct dir *dir, const char *name, uint32_t mode) {
    return handle_to_fd(create_file(dir, name, mode & 0200 ? 0 : FILE_ATTRIBUTE_READONLY), 0);
}

bool dir_make_child(const struct dir *dir, const char *name) {
    struct opening how = {FOLDER_ACCESS, FILE_CREATE, FILE_DIRECTORY_FILE, 0};
    AUTO_HANDLE HANDLE child = may_create(name) ? open_relative(dir, name, how) : NULL;
    return child != NULL;
}

bool dir_make_link(const struct dir *dir, const char *name, const char *target) {
    AUTO_HANDLE HANDLE entry = create_file(dir, name, FILE_ATTRIBUTE_SYSTEM);
    return entry && link_write(entry, target);
}

bool dir_set_mode(const struct dir *dir, const char *name, uint32_t mode) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, FILE_WRITE_ATTRIBUTES);
    struct file_stamp stamp;
    if (!entry || !stamp_entry(dir, name, entry, &stamp))
        return false;
    return stamp.kind == FILE_LINK ? fail_with_errno(ELOOP) : handle_set_mode(entry, mode);
}

bool dir_rename(const struct dir *from, const char *from_name, const struct dir *to,
                const char *to_name) {
    AUTO_HANDLE HANDLE entry = may_create(to_name) ? dir_open_entry(from, from_name, DELETE) : NULL;
    AUTO_FREE wchar_t *name = entry ? wide_text(to_name) : NULL;
    return name && handle_rename(entry, to->handle, name);
}

static bool remove_entry(const struct dir *dir, const char *name, bool folder) {
    AUTO_HANDLE HANDLE entry = dir_open_entry(dir, name, REMOVE_ACCESS);
    struct file_stamp stamp;
    if (!entry || !stamp_entry(dir, name, entry, &stamp))
        return false;
    if ((stamp.kind == FILE_FOLDER) != folder)
        return fail_with_errno(folder ? ENOTDIR : EISDIR);
    return handle_remove(entry);
}

bool dir_remove_file(const struct dir *dir, const char *name) {
    return remove_entry(dir, name, false);
}

bool dir_remove_child(const struct dir *dir, const char *name) {
    return remove_entry(dir, name, true);
}

/* NTFS journals every change of name, and has no call to flush one folder. */
bool dir_sync(const struct dir *dir) {
    (void)dir;
    return true;
}
