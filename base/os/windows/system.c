#include "base/os/system.h"

#include "base/memory.h"
#include "base/os/environment.h"
#include "base/os/interrupts_internal.h"
#include "base/os/windows/win32.h"
#include "base/string_list.h"
#include "base/text.h"

#include <bcrypt.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <shellapi.h>

static UINT earlier_code_page;

const char *os_name(void) {
    return "windows";
}

static void take_utf8_arguments(int *argc, char ***argv) {
    static struct string_list arguments;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    if (!wide)
        abort();
    for (int i = 0; i < *argc; i++)
        string_list_adopt(&arguments, narrow_text(wide[i]));
    LocalFree(wide);
    *argv = arguments.items;
}

static void restore_console(void) {
    fflush(NULL);
    SetConsoleOutputCP(earlier_code_page);
}

static void ready_console(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        _setmode(fd, O_BINARY);
    earlier_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

void os_start(int *argc, char ***argv) {
    take_utf8_arguments(argc, argv);
    ready_console();
    /* A server has nobody to close a dialog. Agents inherit this. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    /* A project's folder is often the current one, and must not supply a DLL. */
    SetDllDirectoryW(L"");
}

int64_t os_now_ms(void) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    int64_t ticks = (int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
    return (ticks - TICKS_BEFORE_1970) / (1000000 / NS_PER_TICK);
}

int64_t os_steady_ms(void) {
    return (int64_t)GetTickCount64();
}

void os_sleep_ms(int64_t duration) {
    Sleep((DWORD)LARGER(duration, 0));
}

void os_random(void *bytes, size_t size) {
    if (BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
        abort();
}

unsigned os_cpu_count(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

/* Callers do not free a variable's value, so one copy of each is kept for good. */
static const char *kept(const char *value) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct string_list values;
    LOCK_SCOPE(&mutex);
    for (size_t i = 0; i < values.count; i++)
        if (text_equal(values.items[i], value))
            return values.items[i];
    string_list_add(&values, value);
    return values.items[values.count - 1];
}

const char *os_env(const char *name) {
    AUTO_FREE wchar_t *wide_name = wide_text(name);
    DWORD capacity = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    AUTO_FREE wchar_t *wide_value = memory_alloc((capacity + 1) * sizeof *wide_value);
    if (capacity == 0 || GetEnvironmentVariableW(wide_name, wide_value, capacity) == 0)
        return NULL;
    AUTO_FREE char *value = narrow_text(wide_value);
    return kept(value);
}

char *environment_take(const char *name) {
    char *copy = text_copy(os_env(name));
    SetEnvironmentVariableA(name, NULL);
    return copy;
}

static char *folder_in(const char *variable) {
    AUTO_FREE wchar_t *folder = os_env(variable) ? wide_path(os_env(variable)) : NULL;
    return folder ? narrow_path(folder) : NULL;
}

char *os_user_home(void) {
    return folder_in("USERPROFILE");
}

/* Not APPDATA, which roams to other machines. */
char *os_default_state_folder(void) {
    AUTO_FREE char *parent = folder_in("LOCALAPPDATA");
    return parent ? text_format("%s/guestroom", parent) : NULL;
}

char *os_current_folder(void) {
    return os_real_path(".");
}

char *os_host_name(void) {
    wchar_t name[256];
    DWORD capacity = COUNT_OF(name);
    return GetComputerNameExW(ComputerNameDnsHostname, name, &capacity) ? narrow_text(name) : NULL;
}

char *os_own_program(void) {
    AUTO_FREE wchar_t *program = memory_resize(NULL, LONGEST_PATH, sizeof *program);
    GetModuleFileNameW(NULL, program, LONGEST_PATH);
    return narrow_path(program);
}

static BOOL WINAPI count_interrupt(DWORD event) {
    process_interrupts++;
    /* When the window closes, Windows ends the process on our return, or after a few seconds. */
    if (event == CTRL_CLOSE_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void os_catch_interrupts(void) {
    SetConsoleCtrlHandler(count_interrupt, TRUE);
}

/* The C runtime's limit is fixed, and sockets do not count towards it. */
void os_raise_file_limit(void) {
}

void os_trim_memory(void) {
    _heapmin();
}
