#include "sandbox/freeze.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"

#include <signal.h>

/* A process stops only once it leaves the kernel, and one in vfork never does. */
enum { PATIENCE_MS = 1000, ROUNDS_WITHOUT_PAUSE = 3 };

/* Ordered so that a process is in the highest state of its threads. */
enum state { GONE, STOPPED, RUNNING };

static enum state state_of_thread(const char *tasks, const char *thread) {
    AUTO_FREE char *path = text_format("%s/%s/stat", tasks, thread);
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    char line[128] = "";
    size_t got = 0;
    /* The state follows the program's name, which may itself hold a bracket. */
    const char *end =
        fd >= 0 && os_read(fd, line, sizeof line - 1, &got) ? strrchr(line, ')') : NULL;
    if (!end || !end[1] || strchr("ZX", end[2]))
        return GONE;
    return strchr("Tt", end[2]) ? STOPPED : RUNNING;
}

static enum state state_of(pid_t process) {
    AUTO_FREE char *tasks = text_format("/proc/%d/task", process);
    AUTO_STRINGS struct string_list threads = {0};
    struct error gone;
    enum state highest = GONE;
    if (!folder_list(tasks, &threads, &gone))
        return highest;
    for (size_t i = 0; i < threads.count && highest != RUNNING; i++) {
        enum state state = state_of_thread(tasks, threads.items[i]);
        highest = state > highest ? state : highest;
    }
    return highest;
}

static bool has_member(const struct process_tree *tree, pid_t process) {
    for (size_t i = 0; i < tree->count; i++)
        if (tree->members[i] == process)
            return true;
    return false;
}

/* Returns whether none was running. */
static bool stop_members(const struct process_tree *tree, struct process_tree *stopped) {
    bool all_still = true;
    for (size_t i = 0; i < tree->count; i++) {
        if (state_of(tree->members[i]) != RUNNING)
            continue;
        all_still = false;
        kill(tree->members[i], SIGSTOP);
        if (!has_member(stopped, tree->members[i]))
            process_tree_add(stopped, tree->members[i]);
    }
    return all_still;
}

/* One may have forked, or left an orphan, between the listing and the look at it. */
static bool is_complete(const struct process_tree *tree, pid_t head) {
    AUTO_PROCESS_TREE struct process_tree now = process_tree_list(head, NULL, SIZE_MAX);
    for (size_t i = 0; i < now.count; i++)
        if (!has_member(tree, now.members[i]))
            return false;
    return true;
}

static void forget_ended(struct process_tree *stopped) {
    size_t kept = 0;
    for (size_t i = 0; i < stopped->count; i++)
        if (state_of(stopped->members[i]) != GONE)
            stopped->members[kept++] = stopped->members[i];
    stopped->count = kept;
}

bool freeze_descendants(pid_t head, struct process_tree *stopped) {
    int64_t deadline = os_steady_ms() + PATIENCE_MS;
    for (int round = 1; os_steady_ms() < deadline; round++) {
        AUTO_PROCESS_TREE struct process_tree tree = process_tree_list(head, NULL, SIZE_MAX);
        if (stop_members(&tree, stopped) && is_complete(&tree, head)) {
            forget_ended(stopped);
            return stopped->count > 0;
        }
        if (round >= ROUNDS_WITHOUT_PAUSE)
            os_sleep_ms(1);
    }
    return false;
}

bool freeze_holds(const struct process_tree *stopped) {
    for (size_t i = 0; i < stopped->count; i++)
        if (state_of(stopped->members[i]) != STOPPED)
            return false;
    return true;
}
