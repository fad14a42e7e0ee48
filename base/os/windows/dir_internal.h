/* base/os/windows/dir_internal.h: opens what a folder holds. */
#pragma once

#include "base/os/dir.h"
#include "base/os/windows/win32.h"

/* A link is opened itself. */
HANDLE dir_open_entry(const struct dir *dir, const char *name, DWORD access);
