#include "sandbox/linux/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CALL_CREATE = 444, CALL_ADD_RULE, CALL_RESTRICT };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1 };

struct __attribute__((packed)) rule {
    uint64_t rights;
    int32_t fd;
};

long landlock_version(void) {
    return syscall(CALL_CREATE, NULL, 0, ASK_VERSION);
}

bool landlock_begin(struct landlock *rules, uint64_t governed) {
    long version = landlock_version();
    uint64_t unknown = (version < 2 ? MAY_MOVE : 0U) | (version < 3 ? MAY_TRUNCATE : 0U);
    rules->governed = governed & ~unknown;
    rules->ruleset = syscall(CALL_CREATE, &rules->governed, sizeof rules->governed, 0);
    return rules->ruleset >= 0;
}

bool landlock_allow(const struct landlock *rules, const char *path, uint64_t rights) {
    if ((rights & rules->governed) == 0)
        return true;
    struct rule rule = {rights & rules->governed, open(path, O_PATH | O_CLOEXEC)};
    if (rule.fd < 0)
        return errno == ENOENT;
    return syscall(CALL_ADD_RULE, rules->ruleset, RULE_PATH_BENEATH, &rule, 0) == 0 &&
           close(rule.fd) == 0;
}

bool landlock_enforce(const struct landlock *rules) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(CALL_RESTRICT, rules->ruleset, 0) == 0 && close((int)rules->ruleset) == 0;
}
