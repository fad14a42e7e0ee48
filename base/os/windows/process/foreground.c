/* The part of base/os/process.h that runs a command on our own console. */
#include "base/os/process.h"

#include "base/os/system.h"
#include "base/os/windows/process/spawn.h"
#include "base/text.h"

static bool is_overridden(const char *variable, const struct string_list *overrides) {
    /* The names that hold each drive's current folder start with '='. */
    AUTO_FREE char *name = text_copy_part(variable, strcspn(variable + 1, "=") + 2);
    for (size_t i = 0; i < overrides->count; i++)
        if (text_starts_with_any_case(overrides->items[i], name))
            return true;
    return false;
}

static void add_our_environment(struct string_list *out, const struct string_list *overrides) {
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *each = block; each && *each; each += wcslen(each) + 1) {
        AUTO_FREE char *variable = narrow_text(each);
        if (!is_overridden(variable, overrides))
            string_list_add(out, variable);
    }
    FreeEnvironmentStringsW(block);
}

/* A handler, since the command would inherit a plain "ignore". */
static BOOL WINAPI leave_to_command(DWORD event) {
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

bool process_run_foreground(char *const *arguments, const struct string_list *variables,
                            int *exit_code, struct error *err) {
    AUTO_FREE char *program = spawn_find(arguments[0], os_env("PATH"));
    if (!program)
        return error_set(err, ERROR_NOT_FOUND,
                         "there is no command \"%s\"; check its name and PATH", arguments[0]);
    AUTO_STRINGS struct string_list command = {0};
    string_list_add(&command, program);
    for (char *const *argument = arguments + 1; *argument; argument++)
        string_list_add(&command, *argument);
    AUTO_STRINGS struct string_list environment = {0};
    add_our_environment(&environment, variables);
    string_list_add_all(&environment, variables);

    PROCESS_INFORMATION started;
    if (!spawn_start(&(struct spawn){.arguments = &command, .environment = &environment}, &started,
                     err))
        return false;
    SetConsoleCtrlHandler(leave_to_command, TRUE);
    WaitForSingleObject(started.hProcess, INFINITE);
    SetConsoleCtrlHandler(leave_to_command, FALSE);
    DWORD code = 1;
    GetExitCodeProcess(started.hProcess, &code);
    *exit_code = (int)code;
    CloseHandle(started.hThread);
    CloseHandle(started.hProcess);
    return true;
}
