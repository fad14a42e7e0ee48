/* The half of base/os/windows/win32.h that translates: errors, strings and paths. */
#include "base/os/windows/win32.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/windows_text.h"

#include <errno.h>

static const struct {
    DWORD code;
    int cause;
} causes[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_DRIVE, ENOENT},
    {ERROR_BAD_NETPATH, ENOENT},
    {ERROR_FILE_EXISTS, EEXIST},
    {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_WRITE_PROTECT, EROFS},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_USER_MAPPED_FILE, EBUSY},
    {ERROR_LOCK_VIOLATION, EWOULDBLOCK},
    {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
    {ERROR_NOT_SAME_DEVICE, EXDEV},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {112, ENOSPC}, /* Their ERROR_DISK_FULL: see prelude.h. */
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    {ERROR_INVALID_NAME, EINVAL},
    {ERROR_INVALID_PARAMETER, EINVAL},
    {ERROR_INVALID_HANDLE, EBADF},
    {ERROR_BROKEN_PIPE, EPIPE},
    {ERROR_NO_DATA, EPIPE},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC},
    {WSAEWOULDBLOCK, EAGAIN},
    {WSAEACCES, EACCES},
    {WSAEMFILE, EMFILE},
    {WSAEADDRINUSE, EADDRINUSE},
    {WSAEADDRNOTAVAIL, EADDRNOTAVAIL},
    {WSAEAFNOSUPPORT, EAFNOSUPPORT},
    {WSAECONNREFUSED, ECONNREFUSED},
    {WSAECONNRESET, ECONNRESET},
    {WSAECONNABORTED, ECONNRESET},
    {WSAETIMEDOUT, ETIMEDOUT},
    {WSAENETUNREACH, ENETUNREACH},
    {WSAEHOSTUNREACH, EHOSTUNREACH},
    {WSAESHUTDOWN, EPIPE},
};

#undef strerror
const char *windows_strerror(int cause) {
    static const char *const texts[] = {
        [EADDRINUSE] = "Address already in use",
        [EADDRNOTAVAIL] = "No such address on this machine",
        [EAFNOSUPPORT] = "Address family not supported",
        [ECONNREFUSED] = "Connection refused",
        [ECONNRESET] = "Connection reset",
        [EHOSTUNREACH] = "No route to host",
        [ELOOP] = "Is a link or a folder",
        [ENETUNREACH] = "Network is unreachable",
        [ETIMEDOUT] = "Connection timed out",
        [EWOULDBLOCK] = "Locked by another program",
    };
    return (size_t)cause < COUNT_OF(texts) && texts[cause] ? texts[cause] : strerror(cause);
}

bool fail_with_errno(int cause) {
    errno = cause;
    return false;
}

bool fail_with_code(DWORD code) {
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].code == code)
            return fail_with_errno(causes[i].cause);
    return fail_with_errno(EIO);
}

bool succeeded(BOOL result) {
    return result || fail_with_code(GetLastError());
}

wchar_t *wide_text(const char *text) {
    wchar_t *wide = utf16_from_utf8(text);
    if (!wide)
        errno = EILSEQ;
    return wide;
}

char *narrow_text(const wchar_t *text) {
    return utf8_from_utf16(text, wcslen(text));
}

static char *swapped(const char *text, char old, char new) {
    char *copy = text_copy(text);
    for (char *at = copy; (at = strchr(at, old));)
        *at = new;
    return copy;
}

char *backslashed(const char *path) {
    return swapped(path, '/', '\\');
}

static char *full_path(const char *path) {
    /* "C:" is the parent of "C:/name"; to Windows it is that drive's current folder. */
    bool drive_alone = strlen(path) == 2 && path[1] == ':';
    AUTO_FREE char *rooted = text_format("%s%s", path, drive_alone ? "/" : "");
    AUTO_FREE wchar_t *wide = wide_text(rooted);
    if (!wide)
        return NULL;
    DWORD capacity = GetFullPathNameW(wide, 0, NULL, NULL);
    AUTO_FREE wchar_t *full = memory_alloc((capacity + 1) * sizeof *full);
    if (capacity > 0 && GetFullPathNameW(wide, capacity, full, NULL) > 0)
        return narrow_text(full);
    errno = ENOENT;
    return NULL;
}

wchar_t *wide_path(const char *path) {
    AUTO_FREE char *full = full_path(path);
    if (!full)
        return NULL;
    if (text_starts_with(full, "\\\\?\\") || text_starts_with(full, "\\\\.\\"))
        return wide_text(full);
    AUTO_FREE char *prefixed = text_starts_with(full, "\\\\")
                                   ? text_format("\\\\?\\UNC%s", full + 1)
                                   : text_format("\\\\?\\%s", full);
    return wide_text(prefixed);
}

char *narrow_path(const wchar_t *path) {
    AUTO_FREE char *native = narrow_text(path);
    AUTO_FREE char *text = swapped(native, '\\', '/');
    if (text_starts_with(text, "//?/UNC/"))
        return text_format("/%s", text + strlen("//?/UNC"));
    return text_copy(text_starts_with(text, "//?/") ? text + strlen("//?/") : text);
}
