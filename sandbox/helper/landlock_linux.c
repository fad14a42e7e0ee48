#include "sandbox/helper/landlock_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/prctl.h>

enum { MAY_EXECUTE = 1 << 0, MAY_MOVE = 1 << 13, RULE_PATH_BENEATH = 1 };

struct __attribute__((packed)) rule {
    uint64_t rights;
    int32_t fd;
};

static bool allow(long rules, const char *path, uint64_t rights) {
    struct rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    if (rule.fd < 0)
        return errno == ENOENT;
    return syscall(CALL_LANDLOCK_ADD_RULE, rules, RULE_PATH_BENEATH, &rule, 0) == 0 &&
           close(rule.fd) == 0;
}

bool landlock_allow_only(char *const *programs) {
    /* Any set of rules forbids moving a file to another folder, unless it says otherwise. */
    bool can_allow_moves = landlock_version() >= 2;
    uint64_t governed = MAY_EXECUTE | (can_allow_moves ? MAY_MOVE : 0);
    long rules = syscall(CALL_LANDLOCK_CREATE, &governed, sizeof governed, 0);
    if (rules < 0 || (can_allow_moves && !allow(rules, "/", MAY_MOVE)))
        return false;
    for (; *programs; programs++)
        if (!allow(rules, *programs, MAY_EXECUTE))
            return false;
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(CALL_LANDLOCK_RESTRICT, rules, 0) == 0;
}
