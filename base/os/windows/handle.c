/* The half of base/os/windows/win32.h that works on open files. */
#include "base/os/windows/win32.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <winternl.h>

/* Windows 10 added calls that free a name at once, even while the file is open or read-only. Not
 * every file system has them, so the older ones follow. */
enum { DISPOSITION_EX_CLASS = 64, RENAME_EX_CLASS = 65 };
enum { DO_IT = 0x1, AS_ON_POSIX = 0x2, REMOVE_READ_ONLY = 0x10, REPLACE_READ_ONLY = 0x40 };

void handle_release(HANDLE *owner) {
    if (*owner)
        CloseHandle(STEAL(*owner));
}

HANDLE handle_open(const char *path, DWORD access, DWORD flags) {
    AUTO_FREE wchar_t *wide = wide_path(path);
    if (!wide)
        return NULL;
    HANDLE handle = CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING,
                                FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
    return succeeded(handle != INVALID_HANDLE_VALUE) ? handle : NULL;
}

HANDLE handle_of(int fd) {
    return (HANDLE)_get_osfhandle(fd);
}

int handle_to_fd(HANDLE handle, int flags) {
    int fd = handle ? _open_osfhandle((intptr_t)handle, flags | O_BINARY | O_NOINHERIT) : -1;
    if (fd < 0)
        handle_release(&handle);
    return fd;
}

/* Wraps instead of overflowing: a file can be given any date. */
static int64_t nanoseconds(LARGE_INTEGER time) {
    return (int64_t)(((uint64_t)time.QuadPart - TICKS_BEFORE_1970) * NS_PER_TICK);
}

bool handle_stamp(HANDLE handle, struct file_stamp *out) {
    if (GetFileType(handle) != FILE_TYPE_DISK) {
        *out = (struct file_stamp){.kind = FILE_SPECIAL};
        return true;
    }
    BY_HANDLE_FILE_INFORMATION file;
    FILE_BASIC_INFO times;
    if (!succeeded(GetFileInformationByHandle(handle, &file) &&
                   GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times)))
        return false;

    enum { CLUSTER = 4096 };
    bool folder = file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    uint32_t file_mode = file.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0644;
    uint64_t size = (uint64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow;
    *out = (struct file_stamp){
        .kind = folder ? FILE_FOLDER : FILE_REGULAR,
        .mode = folder ? 0755 : file_mode,
        .size = size,
        .disk_bytes = (size + CLUSTER - 1) / CLUSTER * CLUSTER,
        .inode = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow,
        .links = file.nNumberOfLinks,
        .mtime_ns = nanoseconds(times.LastWriteTime),
        .ctime_ns = nanoseconds(times.ChangeTime),
    };
    return true;
}

bool handle_set_mode(HANDLE handle, uint32_t mode) {
    FILE_BASIC_INFO old;
    if (!succeeded(GetFileInformationByHandleEx(handle, FileBasicInfo, &old, sizeof old)))
        return false;
    DWORD kept = old.FileAttributes & ~(DWORD)(FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_NORMAL);
    bool writable = mode & 0200 || kept & FILE_ATTRIBUTE_DIRECTORY;
    FILE_BASIC_INFO new = {
        .FileAttributes = kept | (writable ? FILE_ATTRIBUTE_NORMAL : FILE_ATTRIBUTE_READONLY),
    };
    return succeeded(SetFileInformationByHandle(handle, FileBasicInfo, &new, sizeof new));
}

static bool set_information(HANDLE handle, int class, void *information, size_t size) {
    IO_STATUS_BLOCK ignored;
    NTSTATUS status = NtSetInformationFile(handle, &ignored, information, (ULONG)size,
                                           (FILE_INFORMATION_CLASS) class);
    return NT_SUCCESS(status) || fail_with_code(RtlNtStatusToDosError(status));
}

bool handle_rename(HANDLE handle, HANDLE folder, const wchar_t *name) {
    struct renaming {
        ULONG flags;
        HANDLE folder;
        ULONG name_bytes;
        wchar_t name[];
    };
    size_t name_bytes = wcslen(name) * sizeof *name;
    size_t size = sizeof(struct renaming) + name_bytes;
    AUTO_FREE struct renaming *renaming = memory_alloc(size);
    *renaming =
        (struct renaming){DO_IT | AS_ON_POSIX | REPLACE_READ_ONLY, folder, (ULONG)name_bytes};
    memcpy(renaming->name, name, name_bytes);
    if (set_information(handle, RENAME_EX_CLASS, renaming, size))
        return true;
    renaming->flags = DO_IT;
    return set_information(handle, FileRenameInformation, renaming, size);
}

bool handle_remove(HANDLE handle) {
    ULONG flags = DO_IT | AS_ON_POSIX | REMOVE_READ_ONLY;
    BOOLEAN do_it = TRUE;
    return set_information(handle, DISPOSITION_EX_CLASS, &flags, sizeof flags) ||
           (handle_set_mode(handle, 0600) &&
            set_information(handle, FileDispositionInformation, &do_it, sizeof do_it));
}
