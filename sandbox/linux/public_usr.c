#include "sandbox/linux/public_usr.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/posix/descriptor.h"
#include "base/text.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Spelled out for the headers of older systems. */
enum { CALL_OPEN_TREE = 428, CALL_MOVE_MOUNT = 429, CALL_MOUNT_SETATTR = 442 };
enum { TREE_CLONE = 1, TREE_RECURSIVE = 0x8000, MOVE_FROM_DESCRIPTOR = 4 };
enum { ATTRIBUTE_READ_ONLY = 1, ATTRIBUTE_ID_MAP = 0x100000 };
struct mount_attributes {
    uint64_t set, clear, propagation, user_namespace;
};

/* A user namespace that maps "nobody" alone. It lasts as long as the process. */
static int mapping = -1;

static int await_kill(void *unused) {
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pause();
}

static int open_in_proc(pid_t process, const char *name, int flags) {
    AUTO_FREE char *path = text_format("/proc/%d/%s", process, name);
    return open(path, flags | O_CLOEXEC);
}

static bool map_nobody(pid_t process, const char *file) {
    static const char line[] = "65534 65534 1\n";
    AUTO_CLOSE int fd = open_in_proc(process, file, O_WRONLY);
    return fd >= 0 && os_write(fd, line, strlen(line));
}

/* Only a process can make a user namespace. */
static void make_mapping(void) {
    enum { STACK_BYTES = 64 * 1024 };
    AUTO_FREE char *stack = memory_alloc(STACK_BYTES);
    pid_t child = clone(await_kill, stack + STACK_BYTES, CLONE_NEWUSER | SIGCHLD, NULL);
    if (child < 0)
        return;
    if (map_nobody(child, "uid_map") && map_nobody(child, "gid_map"))
        mapping = open_in_proc(child, "ns/user", O_RDONLY);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/* A mount that is attached nowhere yet, or -1. */
static int open_public_usr(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_mapping);
    struct mount_attributes attributes = {.set = ATTRIBUTE_READ_ONLY | ATTRIBUTE_ID_MAP,
                                          .propagation = MS_PRIVATE,
                                          .user_namespace = (uint64_t)mapping};
    AUTO_CLOSE int tree =
        (int)syscall(CALL_OPEN_TREE, AT_FDCWD, "/usr", TREE_CLONE | TREE_RECURSIVE | O_CLOEXEC);
    bool mapped = tree >= 0 && mapping >= 0 &&
                  syscall(CALL_MOUNT_SETATTR, tree, "", AT_EMPTY_PATH | TREE_RECURSIVE, &attributes,
                          sizeof attributes) == 0;
    return mapped ? steal_fd(&tree) : -1;
}

bool public_usr_is_lacking(void) {
    AUTO_CLOSE int tree = geteuid() == 0 ? open_public_usr() : -1;
    return geteuid() == 0 && tree < 0;
}

/* The way back is tried first, while it still leads nowhere. */
static bool enter_own_namespace(struct public_usr *usr) {
    AUTO_CLOSE int namespace = open("/proc/thread-self/ns/mnt", O_RDONLY | O_CLOEXEC);
    usr->old_folder = open(".", O_PATH | O_CLOEXEC);
    if (usr->old_folder < 0 || unshare(CLONE_FS) != 0 || setns(namespace, CLONE_NEWNS) != 0)
        return false;
    usr->old_namespace = steal_fd(&namespace);
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

struct public_usr public_usr_begin(const char *scratch) {
    struct public_usr usr = {NULL, -1, -1};
    if (geteuid() != 0)
        return usr;
    AUTO_FREE char *path = path_join(scratch, "usr");
    AUTO_CLOSE int tree = open_public_usr();
    struct error ignored;
    if (tree >= 0 && folder_make(path, &ignored) && enter_own_namespace(&usr) &&
        syscall(CALL_MOVE_MOUNT, tree, "", AT_FDCWD, path, MOVE_FROM_DESCRIPTOR) == 0)
        usr.path = STEAL(path);
    return usr;
}

void public_usr_end(struct public_usr *usr) {
    /* A thread that stayed would take /usr for a part of the run's files. */
    if (usr->old_namespace >= 0 && setns(usr->old_namespace, CLONE_NEWNS) != 0)
        abort();
    if (usr->old_namespace >= 0 && fchdir(usr->old_folder) != 0)
        abort();
    os_close(&usr->old_namespace);
    os_close(&usr->old_folder);
    free(usr->path);
}
