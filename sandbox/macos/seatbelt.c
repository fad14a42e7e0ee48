/* The kernel jail on macOS. The helper stays outside it and starts sandbox-exec, which starts the
 * program only once the profile holds. */
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "sandbox/macos/seatbelt_profile.h"
#include "sandbox/supervisor.h"

static void add_resolved(struct string_list *out, const char *path) {
    char *resolved = path[0] == '/' ? os_real_path(path) : NULL;
    if (resolved)
        string_list_adopt(out, resolved);
}

static bool start(struct jail *jail, const struct launch *launch, struct error *err) {
    AUTO_STRINGS struct string_list readable = {0};
    for (size_t i = 0; i < launch->readable.count; i++)
        add_resolved(&readable, launch->readable.items[i]);
    AUTO_STRINGS struct string_list hidden = {0};
    for (size_t i = 0; i < launch->hidden.count; i++)
        add_resolved(&hidden, launch->hidden.items[i]);
    AUTO_STRINGS struct string_list programs = {0};
    add_resolved(&programs, launch->arguments.items[0]);
    for (size_t i = 0; i < launch->programs.count; i++)
        add_resolved(&programs, launch->programs.items[i]);
    /* There /bin/sh only starts the shell that the system has chosen. */
    if (string_list_has(&programs, "/bin/sh"))
        add_resolved(&programs, "/private/var/select/sh");

    AUTO_FREE char *user_home = os_user_home();
    AUTO_FREE char *resolved_home = user_home ? os_real_path(user_home) : NULL;
    struct seatbelt_spec spec = {
        .policy = jail->spec.policy,
        .user_home = resolved_home,
        .state = jail->spec.state,
        .project = jail->spec.project,
        .home = jail->spec.home,
        .scratch = jail->spec.scratch,
        .gateway_port = socket_port(jail->listener),
        .readable = &readable,
        .programs = &programs,
        .hidden = &hidden,
        .arguments = &launch->arguments,
    };
    AUTO_STRINGS struct string_list command = {0};
    seatbelt_command(&spec, &command);
    if (!supervisor_start_outside(jail, &command, &launch->input, err))
        return false;
    jail->facts = confined_facts(jail->facts, jail->spec.policy);
    return true;
}

static char *find_program(void) {
    return text_copy(SANDBOX_EXEC);
}

const struct jail_backend *const jail_kernel = &(const struct jail_backend){
    .mechanism = "seatbelt",
    .start = start,
    .check = supervisor_check,
    .stop = supervisor_stop,
    .find_program = find_program,
    .diagnose = diagnose_seatbelt,
};
