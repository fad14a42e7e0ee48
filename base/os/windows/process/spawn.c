#include "base/os/windows/process/spawn.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/windows_text.h"

enum { LONGEST_LINE = 32766, LONGEST_BATCH_LINE = 8000 };

static bool has_ending(const char *path, const char *ending) {
    return text_equal_any_case(strrchr(path, '.'), ending);
}

/* npm puts a sh script without an ending beside each .cmd, and Windows cannot start that. */
static char *complete_ending(const char *stem) {
    static const char *const endings[] = {".exe", ".com", ".cmd", ".bat"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *path =
            text_format("%s%s", stem, has_ending(stem, endings[i]) ? "" : endings[i]);
        struct file_stamp stamp;
        if (os_stat(path, &stamp) && stamp.kind == FILE_REGULAR)
            return os_real_path(path);
    }
    return NULL;
}

char *spawn_find(const char *name, const char *search_path) {
    if (strpbrk(name, "/\\:"))
        return complete_ending(name);
    AUTO_STRINGS struct string_list folders = {0};
    string_list_split(&folders, search_path ? search_path : "", ";\"");
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        AUTO_FREE char *stem = text_format("%s/%s", folders.items[i], name);
        found = complete_ending(stem);
    }
    return found;
}

struct command {
    char *program;
    char *line;
};

static void command_free(struct command *command) {
    free(command->program);
    free(command->line);
}

static char *command_interpreter(void) {
    wchar_t folder[MAX_PATH] = L"";
    GetSystemDirectoryW(folder, MAX_PATH);
    AUTO_FREE char *system = narrow_text(folder);
    return text_format("%s\\cmd.exe", system);
}

static bool compose(const struct string_list *given, struct command *out, struct error *err) {
    const char *path = given->items[0];
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_adopt(&arguments, backslashed(path));
    for (size_t i = 1; i < given->count; i++)
        string_list_add(&arguments, given->items[i]);

    bool batch = has_ending(path, ".cmd") || has_ending(path, ".bat");
    AUTO_FREE char *line =
        batch ? windows_batch_line(&arguments) : windows_command_line(&arguments);
    if (!line)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s is a batch file, which would take a line break, \", %% or ! in an "
                         "argument for a command; use the program that it starts instead",
                         path);
    if (strlen(line) > (batch ? LONGEST_BATCH_LINE : LONGEST_LINE))
        return error_set(err, ERROR_TOO_LARGE,
                         "the arguments for %s are longer than Windows allows; shorten them", path);
    out->program = batch ? command_interpreter() : text_copy(arguments.items[0]);
    out->line = batch ? text_format("cmd.exe /d /v:off /s /c %s", line) : STEAL(line);
    return true;
}

static int compare_any_case(const void *a, const void *b) {
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

/* Sorted, each with its NUL, and two more, which end an empty one too. */
static wchar_t *environment_block(const struct string_list *variables) {
    AUTO_STRINGS struct string_list sorted = {0};
    string_list_add_all(&sorted, variables);
    if (sorted.count > 0)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_any_case);
    struct buffer block = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        AUTO_FREE wchar_t *wide = wide_text(sorted.items[i]);
        if (wide)
            buffer_add(&block, wide, (wcslen(wide) + 1) * sizeof *wide);
    }
    buffer_add(&block, L"\0", sizeof L"\0");
    return (void *)buffer_take(&block);
}

static void attributes_free(LPPROC_THREAD_ATTRIBUTE_LIST *owner) {
    DeleteProcThreadAttributeList(*owner);
    free(*owner);
}

static LPPROC_THREAD_ATTRIBUTE_LIST attributes_new(void) {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    LPPROC_THREAD_ATTRIBUTE_LIST attributes = memory_alloc(size);
    InitializeProcThreadAttributeList(attributes, 1, 0, &size);
    return attributes;
}

/* Without the list it would also inherit the pipes of a run that another thread is starting. */
static bool pass_streams(STARTUPINFOEXW *startup, HANDLE *streams) {
    startup->StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup->StartupInfo.hStdInput = streams[0];
    startup->StartupInfo.hStdOutput = streams[1];
    startup->StartupInfo.hStdError = streams[2];
    return succeeded(UpdateProcThreadAttribute(startup->lpAttributeList, 0,
                                               PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
                                               STREAM_COUNT * sizeof *streams, NULL, NULL));
}

bool spawn_start(const struct spawn *spawn, PROCESS_INFORMATION *out, struct error *err) {
    AUTO(command_free) struct command command = {0};
    if (!compose(spawn->arguments, &command, err))
        return false;
    AUTO_FREE wchar_t *program = wide_text(command.program);
    AUTO_FREE wchar_t *line = wide_text(command.line);
    AUTO_FREE wchar_t *environment = environment_block(spawn->environment);
    AUTO_FREE char *native_folder = backslashed(spawn->folder ? spawn->folder : ".");
    AUTO_FREE wchar_t *folder = wide_text(native_folder);

    AUTO(attributes_free) LPPROC_THREAD_ATTRIBUTE_LIST attributes = attributes_new();
    STARTUPINFOEXW startup = {.StartupInfo.cb = sizeof startup, .lpAttributeList = attributes};
    DWORD flags = spawn->flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    if (program && line && folder && (!spawn->streams || pass_streams(&startup, spawn->streams)) &&
        succeeded(CreateProcessW(program, line, NULL, NULL, TRUE, flags, environment,
                                 spawn->folder ? folder : NULL, &startup.StartupInfo, out)))
        return true;
    return error_system(err, "cannot start %s", spawn->arguments->items[0]);
}
