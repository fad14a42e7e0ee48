#include "base/os/file.h"

#include "base/memory.h"
#include "base/os/windows/win32.h"
#include "base/random.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <sddl.h>

enum { MOST_AT_ONCE = 1 << 30 };

static SECURITY_ATTRIBUTES private_attributes = {.nLength = sizeof private_attributes};

/* Full control for this user and the system, passed on to children, and nothing inherited. */
static void describe_owner_only(void) {
    AUTO_HANDLE HANDLE token = NULL;
    union {
        TOKEN_USER user;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } found;
    DWORD size = 0;
    char *user = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
        !GetTokenInformation(token, TokenUser, &found, sizeof found, &size) ||
        !ConvertSidToStringSidA(found.user.User.Sid, &user))
        abort();
    AUTO_FREE char *rules = text_format("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user);
    LocalFree(user);
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(
            rules, SDDL_REVISION_1, &private_attributes.lpSecurityDescriptor, NULL))
        abort();
}

static SECURITY_ATTRIBUTES *owner_only(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_owner_only);
    return &private_attributes;
}

static HANDLE create_private(const char *path, DWORD disposition, DWORD flags) {
    AUTO_FREE wchar_t *wide = wide_path(path);
    if (!wide)
        return NULL;
    HANDLE handle = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, owner_only(),
                                disposition, flags, NULL);
    return succeeded(handle != INVALID_HANDLE_VALUE) ? handle : NULL;
}

int os_open(const char *path, enum open_mode mode) {
    if (mode == OPEN_READ)
        return handle_to_fd(handle_open(path, GENERIC_READ, 0), O_RDONLY);
    HANDLE handle = create_private(path, mode == OPEN_TRUNCATE ? CREATE_ALWAYS : OPEN_ALWAYS, 0);
    return handle_to_fd(handle, mode == OPEN_APPEND ? O_APPEND : 0);
}

int os_open_scratch(const char *folder) {
    AUTO_FREE char *unique = random_hex(8);
    AUTO_FREE char *path = text_format("%s/scratch-%s", folder, unique);
    return handle_to_fd(create_private(path, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE), 0);
}

bool os_stat(const char *path, struct file_stamp *out) {
    AUTO_HANDLE HANDLE handle = handle_open(path, FILE_READ_ATTRIBUTES, 0);
    return handle && handle_stamp(handle, out);
}

bool os_stat_fd(int fd, struct file_stamp *out) {
    return handle_stamp(handle_of(fd), out);
}

/* Windows cannot read or write at an offset without moving the position. So that is put back,
 * and each descriptor has a lock that hides the detour from other threads. */
static SRWLOCK *hold_position(int fd) {
    enum { MOST_DESCRIPTORS = 8192 };
    static SRWLOCK locks[MOST_DESCRIPTORS];
    SRWLOCK *lock = &locks[(unsigned)fd % MOST_DESCRIPTORS];
    AcquireSRWLockExclusive(lock);
    return lock;
}

static void release_position(SRWLOCK **lock) {
    ReleaseSRWLockExclusive(*lock);
}

#define HOLD_POSITION(fd) AUTO(release_position) SRWLOCK *position_lock = hold_position(fd)

static bool read_some(int fd, void *bytes, size_t capacity, size_t *got) {
    int count = _read(fd, bytes, (unsigned)SMALLER(capacity, MOST_AT_ONCE));
    *got = count < 0 ? 0 : (size_t)count;
    return count >= 0;
}

static bool read_all(int fd, char *bytes, size_t capacity, size_t *got) {
    *got = 0;
    for (size_t count = 1; count > 0 && *got < capacity; *got += count)
        if (!read_some(fd, bytes + *got, capacity - *got, &count))
            return false;
    return true;
}

static bool write_all(int fd, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        int count = _write(fd, bytes + done, (unsigned)SMALLER(size - done, MOST_AT_ONCE));
        if (count <= 0)
            return fail_with_code(_doserrno);
        done += (size_t)count;
    }
    return true;
}

static bool move_to(int fd, int64_t offset) {
    return _lseeki64(fd, offset, SEEK_SET) >= 0;
}

bool os_read(int fd, void *bytes, size_t capacity, size_t *got) {
    HOLD_POSITION(fd);
    return read_some(fd, bytes, capacity, got);
}

bool os_read_at(int fd, void *bytes, size_t capacity, uint64_t offset, size_t *got) {
    HOLD_POSITION(fd);
    int64_t position = _telli64(fd);
    bool done = move_to(fd, (int64_t)offset) && read_all(fd, bytes, capacity, got);
    return move_to(fd, position) && done;
}

bool os_write(int fd, const void *bytes, size_t size) {
    HOLD_POSITION(fd);
    return write_all(fd, bytes, size);
}

bool os_write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    HOLD_POSITION(fd);
    int64_t position = _telli64(fd);
    bool done = move_to(fd, (int64_t)offset) && write_all(fd, bytes, size);
    return move_to(fd, position) && done;
}

bool os_seek(int fd, uint64_t offset) {
    HOLD_POSITION(fd);
    return move_to(fd, (int64_t)offset);
}

bool os_truncate(int fd, uint64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return succeeded(
        SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

bool os_sync(int fd) {
    return succeeded(FlushFileBuffers(handle_of(fd)));
}

bool os_set_mtime(int fd, int64_t mtime_ns) {
    uint64_t ticks = (uint64_t)(mtime_ns / NS_PER_TICK + TICKS_BEFORE_1970);
    FILETIME time = {(DWORD)ticks, (DWORD)(ticks >> 32)};
    return succeeded(SetFileTime(handle_of(fd), NULL, NULL, &time));
}

/* Windows stops others from reading what is locked, so the lock is on a byte past any data. */
bool os_lock(int fd, bool wait) {
    OVERLAPPED where = {.OffsetHigh = INT32_MAX};
    DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (wait ? 0 : LOCKFILE_FAIL_IMMEDIATELY);
    return succeeded(LockFileEx(handle_of(fd), flags, 0, 1, 0, &where));
}

const void *os_map(int fd, size_t size) {
    AUTO_HANDLE HANDLE mapping = CreateFileMappingW(handle_of(fd), NULL, PAGE_READONLY, 0, 0, NULL);
    const void *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size) : NULL;
    return succeeded(bytes != NULL) ? bytes : NULL;
}

void os_unmap(const void *bytes, size_t size) {
    (void)size;
    if (bytes)
        UnmapViewOfFile(bytes);
}

bool os_make_folder(const char *path) {
    AUTO_FREE wchar_t *wide = wide_path(path);
    return wide && succeeded(CreateDirectoryW(wide, owner_only()));
}

bool os_set_mode(const char *path, uint32_t mode) {
    bool private = (mode & 077) == 0;
    DWORD access = FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES | (private ? WRITE_DAC : 0);
    AUTO_HANDLE HANDLE handle = handle_open(path, access, 0);
    if (!handle || !handle_set_mode(handle, mode))
        return false;
    return !private || succeeded(SetKernelObjectSecurity(handle, DACL_SECURITY_INFORMATION,
                                                         owner_only()->lpSecurityDescriptor));
}

bool os_rename(const char *from, const char *to) {
    AUTO_HANDLE HANDLE handle = handle_open(from, DELETE, FILE_FLAG_OPEN_REPARSE_POINT);
    AUTO_FREE wchar_t *name = handle ? wide_path(to) : NULL;
    if (!name)
        return false;
    name[1] = L'?'; /* The kernel spells \\?\ as \??\. */
    return handle_rename(handle, NULL, name);
}

bool os_link(const char *from, const char *to) {
    AUTO_FREE wchar_t *existing = wide_path(from);
    AUTO_FREE wchar_t *name = existing ? wide_path(to) : NULL;
    return name && succeeded(CreateHardLinkW(name, existing, NULL));
}

bool os_remove_file(const char *path) {
    AUTO_HANDLE HANDLE handle = handle_open(path, REMOVE_ACCESS, FILE_FLAG_OPEN_REPARSE_POINT);
    return handle && handle_remove(handle);
}

char *os_real_path(const char *path) {
    AUTO_HANDLE HANDLE handle = handle_open(path, FILE_READ_ATTRIBUTES, 0);
    if (!handle)
        return NULL;
    AUTO_FREE wchar_t *real = memory_alloc(LONGEST_PATH * sizeof *real);
    bool found = succeeded(GetFinalPathNameByHandleW(handle, real, LONGEST_PATH, 0) > 0);
    return found ? narrow_path(real) : NULL;
}

bool os_free_disk_bytes(const char *path, uint64_t *out) {
    AUTO_FREE wchar_t *wide = wide_path(path);
    ULARGE_INTEGER available;
    if (!wide || !succeeded(GetDiskFreeSpaceExW(wide, &available, NULL, NULL)))
        return false;
    *out = available.QuadPart;
    return true;
}
