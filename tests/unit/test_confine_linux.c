#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/os/posix/spawn.h"
#include "base/thread.h"
#include "sandbox/confine.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { MEMORY_BYTES = 200 * 1000 * 1000 };

static bool can_open(const char *path, int flags) {
    return open(path, flags, 0600) >= 0;
}

static bool read_secret(void) {
    return can_open("secret", O_RDONLY);
}

static bool write_outside(void) {
    return can_open("new", O_WRONLY | O_CREAT);
}

static bool write_read_only_file(void) {
    return can_open("edits", O_WRONLY);
}

static bool link_to_secret(void) {
    return link("secret", "workspace/tree/secret") == 0;
}

static bool make_link_beside_tree(void) {
    return symlinkat("/", AT_FDCWD, "workspace/conversation") == 0;
}

static bool move_tree_away(void) {
    return rename("workspace/tree", "workspace/old") == 0 &&
           rename("workspace/old", "workspace/tree") == 0;
}

static bool make_socket(void) {
    return socket(AF_INET, SOCK_STREAM, 0) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool make_process(void) {
    return fork() >= 0;
}

static bool signal_others(void) {
    return kill(0, 0) == 0;
}

static bool take_too_much_memory(void) {
    return mmap(NULL, MEMORY_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void *idle(void *context) {
    return context;
}

static bool do_usual_work(void) {
    pthread_t thread;
    struct error err;
    return can_open("edits", O_RDONLY) && can_open("workspace/pack", O_RDWR | O_CREAT | O_TRUNC) &&
           mkdirat(AT_FDCWD, "workspace/tree/src", 0700) == 0 &&
           symlinkat("/", AT_FDCWD, "workspace/tree/src/link") == 0 &&
           thread_start(idle, NULL, &thread, &err) && pthread_join(thread, NULL) == 0;
}

static bool succeeds(const char *scratch, bool confined, bool (*attempt)(void)) {
    static const struct grant grants[] = {
        {"workspace", GRANT_FILES}, {"workspace/tree", GRANT_TREE}, {"edits", GRANT_READ_FILE}};
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        if (chdir(scratch) != 0 || !folder_make("workspace/tree", &err) ||
            !can_open("secret", O_WRONLY | O_CREAT) || !can_open("edits", O_WRONLY | O_CREAT) ||
            (confined && !confine_self(grants, 3, MEMORY_BYTES, &err)))
            _exit(2);
        _exit(attempt());
    }
    int outcome = os_reap(child);
    assert_in_range(outcome, 0, 1);
    return outcome;
}

static void assert_stopped(const char *scratch, bool (*attempt)(void)) {
    assert_false(succeeds(scratch, true, attempt));
    assert_true(succeeds(scratch, false, attempt));
}

static void a_confined_process_can_do_its_work(void **state) {
    assert_true(succeeds(*state, true, do_usual_work));
}

static void it_reaches_no_other_file_and_cannot_redirect_its_tree(void **state) {
    if (!confine_describe().files)
        skip();
    assert_stopped(*state, read_secret);
    assert_stopped(*state, write_outside);
    assert_stopped(*state, write_read_only_file);
    assert_stopped(*state, link_to_secret);
    assert_stopped(*state, make_link_beside_tree);
    assert_stopped(*state, move_tree_away);
}

static void it_has_no_network_and_no_hold_on_other_processes(void **state) {
    assert_stopped(*state, make_socket);
    assert_stopped(*state, make_process);
    assert_stopped(*state, signal_others);
}

static void one_that_is_online_has_ipv4_and_nothing_else(void **state) {
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        if (chdir(*state) != 0 || !can_open("secret", O_WRONLY | O_CREAT) || !read_secret() ||
            socket(AF_UNIX, SOCK_STREAM, 0) < 0 || !confine_self_online(MEMORY_BYTES, &err))
            _exit(2);
        _exit(socket(AF_INET, SOCK_DGRAM, 0) < 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0 ||
              read_secret() || make_process());
    }
    assert_int_equal(os_reap(child), 0);
}

static void its_memory_is_bounded(void **state) {
    if (!confine_describe().memory)
        skip();
    assert_stopped(*state, take_too_much_memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_confined_process_can_do_its_work),
        scratch_test(it_reaches_no_other_file_and_cannot_redirect_its_tree),
        scratch_test(it_has_no_network_and_no_hold_on_other_processes),
        scratch_test(one_that_is_online_has_ipv4_and_nothing_else),
        scratch_test(its_memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
