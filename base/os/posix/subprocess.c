#include "base/os/subprocess.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/posix/descriptor.h"
#include "base/os/posix/spawn.h"
#include "base/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __APPLE__
#include <sys/prctl.h>
#endif

enum { SPAWNER_LINK = 3, LINK_BUFFER_BYTES = 1024 * 1024 };

/* A subprocess is reaped only on request, so until then no other process can have its id. Only
 * START is answered: with the id, or minus errno, and a socket. One START is always ahead, so that
 * a spare subprocess waits when one is needed. */
struct request {
    enum { REQUEST_START, REQUEST_END } kind;
    pid_t id;
};

static struct {
    pthread_mutex_t mutex;
    int link;
    pid_t id;
} spawner = {PTHREAD_MUTEX_INITIALIZER, -1, 0};

static bool send_request(struct request request) {
    return os_write(spawner.link, &request, sizeof request);
}

static bool start_spawner(void) {
    static const char *const passed[] = {"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LOCPATH",
                                         "ASAN_OPTIONS",    "UBSAN_OPTIONS",     "TSAN_OPTIONS"};
    AUTO_STRINGS struct string_list environment = {0};
    string_list_add(&environment, "LANG=C");
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (os_env(passed[i]))
            string_list_format(&environment, "%s=%s", passed[i], os_env(passed[i]));

    AUTO_FREE char *program = os_own_program();
    int link[2];
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || !os_socket_pair(link))
        return false;
    AUTO_CLOSE int ours = link[0];
    AUTO_CLOSE int theirs = link[1];
    /* From a terminal it could read what the operator types. */
    int streams[] = {nothing, nothing, isatty(STDERR_FILENO) ? nothing : STDERR_FILENO, theirs};
    if (!os_spawn(program, (char *[]){"guestroom", SUBPROCESS_ARGUMENT, NULL}, environment.items,
                  streams, COUNT_OF(streams), &spawner.id))
        return false;
    spawner.link = steal_fd(&ours);
    send_request((struct request){.kind = REQUEST_START});
    return true;
}

void subprocess_prepare(void) {
    LOCK_SCOPE(&spawner.mutex);
    if (spawner.link < 0)
        start_spawner();
}

static bool ask_for_subprocess(pid_t *id, int *link) {
    if (spawner.link < 0 && !start_spawner())
        return false;
    if (send_request((struct request){.kind = REQUEST_START}) &&
        os_receive(spawner.link, id, sizeof *id, link) == sizeof *id)
        return true;
    os_close(&spawner.link);
    os_reap(spawner.id);
    errno = ECHILD;
    return false;
}

/* Lets go of one that is not. */
static bool is_waiting(pid_t id, int *link) {
    if (*link >= 0 && recv(*link, &(char){0}, 1, MSG_DONTWAIT) != 0)
        return true;
    if (*link >= 0)
        send_request((struct request){REQUEST_END, id});
    os_close(link);
    return false;
}

bool subprocess_start(struct subprocess *out, struct error *err) {
    pid_t id = 0;
    int link = -1;
    LOCK_SCOPE(&spawner.mutex);
    /* The spawner or its spare may have been killed, or the last fork have failed. */
    for (int tries = 1; !ask_for_subprocess(&id, &link) || (tries == 1 && !is_waiting(id, &link));
         tries++)
        if (tries == 2)
            return error_system(err, "cannot start a process");
    errno = id < 0 ? -id : EMFILE;
    if (link < 0)
        return error_system(err, "cannot start a process");
    *out = (struct subprocess){link, link, id};
    return true;
}

size_t subprocess_read(const struct subprocess *subprocess, void *bytes, size_t capacity) {
    size_t got = 0;
    return os_read(subprocess->from, bytes, capacity, &got) ? got : 0;
}

bool subprocess_write(const struct subprocess *subprocess, const void *bytes, size_t size) {
    return os_write(subprocess->to, bytes, size);
}

void subprocess_end_input(struct subprocess *subprocess) {
    shutdown(subprocess->to, SHUT_WR);
}

void subprocess_end(struct subprocess *subprocess, bool is_done) {
    /* While its link is open it is alive, so the id is its own even if the spawner has died. */
    if (!is_done && recv(subprocess->from, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) != 0)
        kill((pid_t)subprocess->id, SIGKILL);
    /* The wait is here, so that one slow end holds up no other start. */
    char dropped[4096];
    while (!is_done && subprocess_read(subprocess, dropped, sizeof dropped) > 0)
        continue;
    close(subprocess->from);
    LOCK_SCOPE(&spawner.mutex);
    /* A spawner that has died is noticed at the next start. */
    send_request((struct request){REQUEST_END, (pid_t)subprocess->id});
}

static bool open_link(int link[2]) {
    if (!os_socket_pair(link))
        return false;
    for (int end = 0; end < 2; end++) {
        setsockopt(link[end], SOL_SOCKET, SO_SNDBUF, &(int){LINK_BUFFER_BYTES}, sizeof(int));
        setsockopt(link[end], SOL_SOCKET, SO_RCVBUF, &(int){LINK_BUFFER_BYTES}, sizeof(int));
    }
    return true;
}

/* Returns the link in the new subprocess, and -1 in the spawner. */
static int fork_subprocess(void) {
    /* The last one stays open until now, as macOS may flush a socket that is only in flight. */
    static int sent = -1;
    os_close(&sent);
    int link[2] = {-1, -1};
    pid_t id = open_link(link) ? fork() : -1;
    if (id == 0) {
        close(SPAWNER_LINK);
        close(link[0]);
        return link[1];
    }
    os_send(SPAWNER_LINK, &(pid_t){id < 0 ? -errno : id}, sizeof id, id < 0 ? -1 : link[0]);
    sent = link[0];
    os_close(&link[1]);
    return -1;
}

/* Not so if an earlier spawner made it. */
static bool is_our_child(pid_t id) {
    return waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

struct subprocess subprocess_accept(void) {
#ifndef __APPLE__
    prctl(PR_SET_NAME, "guestroom-tree");
#endif
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* A service manager signals all of a service's processes, but the server ends its work first.
     */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    struct request request;
    while (recv(SPAWNER_LINK, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        int link = request.kind == REQUEST_START ? fork_subprocess() : -1;
        if (link >= 0)
            return (struct subprocess){link, link, 0};
        if (request.kind == REQUEST_END && is_our_child(request.id)) {
            kill(request.id, SIGKILL);
            os_reap(request.id);
        }
    }
    /* Whoever started the spawner is gone, and nothing may outlive it. */
    kill(-getpid(), SIGKILL);
    _exit(EXIT_FAILURE);
}
