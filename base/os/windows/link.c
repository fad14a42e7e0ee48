#include "base/os/windows/link_internal.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <winioctl.h>

#define STAND_IN_MARK "!<symlink>"

/* What FSCTL_GET_REPARSE_POINT gives for a junction. A symbolic link has flags before `names`. */
struct reparse_point {
    ULONG tag;
    USHORT size, reserved;
    USHORT target_offset, target_bytes, label_offset, label_bytes;
    wchar_t names[MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)];
};

bool link_is_possible(DWORD attributes) {
    return attributes & FILE_ATTRIBUTE_REPARSE_POINT ||
           (attributes & FILE_ATTRIBUTE_SYSTEM && !(attributes & FILE_ATTRIBUTE_DIRECTORY));
}

bool link_is_real(HANDLE entry) {
    FILE_ATTRIBUTE_TAG_INFO found;
    return GetFileInformationByHandleEx(entry, FileAttributeTagInfo, &found, sizeof found) &&
           found.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(found.ReparseTag);
}

static char *read_real(HANDLE entry) {
    AUTO_FREE struct reparse_point *point = memory_alloc(sizeof *point);
    DWORD size = 0;
    if (!succeeded(DeviceIoControl(entry, FSCTL_GET_REPARSE_POINT, NULL, 0, point,
                                   MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, NULL)))
        return NULL;
    bool symbolic = point->tag == IO_REPARSE_TAG_SYMLINK;
    size_t start = (point->target_offset + (symbolic ? sizeof(ULONG) : 0)) / sizeof(wchar_t);
    size_t end = start + point->target_bytes / sizeof(wchar_t);
    if ((!symbolic && point->tag != IO_REPARSE_TAG_MOUNT_POINT) || end >= COUNT_OF(point->names)) {
        errno = EINVAL;
        return NULL;
    }
    point->names[end] = L'\0';
    wchar_t *target = point->names + start;
    if (wcsncmp(target, L"\\??\\", 4) == 0)
        target[1] = L'\\';
    return narrow_path(target);
}

static char *read_stand_in(HANDLE entry) {
    char content[sizeof STAND_IN_MARK + 4096] = "";
    FILE_BASIC_INFO basic;
    DWORD size = 0;
    if (GetFileInformationByHandleEx(entry, FileBasicInfo, &basic, sizeof basic) &&
        basic.FileAttributes & FILE_ATTRIBUTE_SYSTEM &&
        ReadFile(entry, content, sizeof content - 1, &size, NULL) &&
        text_starts_with(content, STAND_IN_MARK))
        return text_copy(content + strlen(STAND_IN_MARK));
    errno = EINVAL;
    return NULL;
}

char *link_read(HANDLE entry) {
    return link_is_real(entry) ? read_real(entry) : read_stand_in(entry);
}

bool link_write(HANDLE entry, const char *target) {
    AUTO_FREE char *content = text_format(STAND_IN_MARK "%s", target);
    DWORD written = 0;
    return succeeded(WriteFile(entry, content, (DWORD)strlen(content) + 1, &written, NULL));
}
