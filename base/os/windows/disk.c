#include "base/os/disk.h"

#include "base/os/windows/win32.h"

struct disk os_disk(const char *path) {
    AUTO_FREE wchar_t *wide = wide_path(path);
    ULARGE_INTEGER available;
    ULARGE_INTEGER size;
    if (!wide || !GetDiskFreeSpaceExW(wide, &available, &size, NULL))
        available.QuadPart = size.QuadPart = DISK_PLENTY;
    return (struct disk){{size.QuadPart, DISK_PLENTY}, {available.QuadPart, DISK_PLENTY}};
}
