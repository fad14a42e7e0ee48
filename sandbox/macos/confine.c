#include "sandbox/confine.h"

#include "base/buffer.h"
#include "base/os/file.h"
#include "base/string_list.h"

#include <sys/resource.h>
#include <sys/types.h>

/* In libSystem, but in no header that every SDK has. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags,
                                 const char *const parameters[], char **complaint);
int ptrace(int request, pid_t process, caddr_t address, int data);
enum { DENY_ATTACH = 31 };

/* macOS enforces no limit on memory. */
struct confinement confine_describe(void) {
    return (struct confinement){.files = "Seatbelt", .network = "Seatbelt"};
}

void confine_prepare(void) {
}

static bool confine(const struct grant *grants, size_t count, const char *more_rules,
                    struct error *err) {
    static const char *const rules[] = {
        [GRANT_READ_FILE] = "(allow file-read* (literal granted))",
        [GRANT_READ_TREE] = "(allow file-read* (subpath granted))",
        [GRANT_FILES] =
            "(allow file-read* (subpath granted))"
            "(allow file-write* (require-all (subpath granted) (vnode-type REGULAR-FILE)))",
        [GRANT_TREE] =
            "(allow file-read* (subpath granted))"
            "(allow file-write* (require-all (subpath granted) (require-not (literal granted))))",
    };
    AUTO_BUFFER struct buffer profile = {0};
    AUTO_STRINGS struct string_list parameters = {0};
    /* The system's iconv loads its converters and tables when it first needs them. */
    buffer_add_text(&profile,
                    "(version 1)(deny default)(deny process-info* nvram*)"
                    "(allow process-info* (target self))"
                    "(allow file-read* (subpath \"/usr/lib\") (subpath \"/usr/share\"))"
                    "(allow file-read-metadata)(allow sysctl-read (sysctl-name-prefix \"hw.\"))");
    buffer_add_text(&profile, more_rules);
    for (size_t i = 0; i < count; i++) {
        string_list_format(&parameters, "PATH_%zu", i);
        /* The sandbox compares resolved paths. */
        AUTO_FREE char *resolved = os_real_path(grants[i].path);
        string_list_add(&parameters, resolved ? resolved : grants[i].path);
        buffer_format(&profile, "(let ((granted (param \"PATH_%zu\"))) %s)", i,
                      rules[grants[i].kind]);
    }
    const char *const none[] = {NULL};
    const char *const *given = count > 0 ? (const char *const *)parameters.items : none;
    char *complaint = NULL;
    return sandbox_init_with_parameters(profile.data, 0, given, &complaint) == 0 ||
           error_set(err, ERROR_SYSTEM, "cannot use Seatbelt: %s",
                     complaint ? complaint : "no cause given");
}

bool confine_self(const struct grant *grants, size_t count, int64_t memory_bytes,
                  struct error *err) {
    (void)memory_bytes;
    return confine(grants, count, "", err);
}

bool confine_self_online(int64_t memory_bytes, struct error *err) {
    (void)memory_bytes;
    return confine(
        NULL, 0,
        "(allow network-outbound (remote ip))(allow network-bind network-inbound (local ip))", err);
}

bool confine_hide_memory(void) {
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 &&
           ptrace(DENY_ATTACH, 0, NULL, 0) == 0;
}
