/* base/os/windows/win32.h: what the *_windows.c files share: wide strings, handles and errno. */
#pragma once

#include "base/os/file.h"

#include <winsock2.h> /* Before windows.h, which would bring in its first version. */

#include <windows.h>

/* Like a descriptor's -1, NULL stands for no handle: INVALID_HANDLE_VALUE is never passed on. */
#define AUTO_HANDLE AUTO(handle_release)
/* Keeps errno. */
void handle_release(HANDLE *owner);

/* Others may read, write, rename and remove what we have open, as on POSIX. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define REMOVE_ACCESS (DELETE | FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES)
#define LONGEST_PATH 32767

/* These two set errno and return false. */
bool fail_with_errno(int cause);
bool fail_with_code(DWORD code);
/* Passes on a Win32 call's result, and sets errno if it failed. */
bool succeeded(BOOL result);

/* NULL with EILSEQ if the text is not Unicode. */
wchar_t *wide_text(const char *text);
char *narrow_text(const wchar_t *text);
/* Absolute and in the \\?\ form, which has no limit of 260 characters. */
wchar_t *wide_path(const char *path);
/* With '/' and without \\?\. */
char *narrow_path(const wchar_t *path);
/* With '\', for programs that take '/' for an option. */
char *backslashed(const char *path);

/* An existing file or folder. */
HANDLE handle_open(const char *path, DWORD access, DWORD flags);
HANDLE handle_of(int fd);
/* The descriptor owns the handle. -1 for NULL. */
int handle_to_fd(HANDLE handle, int flags);

MUST_CHECK bool handle_stamp(HANDLE handle, struct file_stamp *out);
/* All of a mode that Windows keeps is whether a file may be written. */
MUST_CHECK bool handle_set_mode(HANDLE handle, uint32_t mode);
/* `name` is relative to `folder`, or without one an NT path. Replaces a file there. */
MUST_CHECK bool handle_rename(HANDLE handle, HANDLE folder, const wchar_t *name);
MUST_CHECK bool handle_remove(HANDLE handle);

/* Windows counts 100 ns ticks from 1601. */
#define TICKS_BEFORE_1970 INT64_C(116444736000000000)
#define NS_PER_TICK 100
