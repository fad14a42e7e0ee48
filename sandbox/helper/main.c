/* The helper runs first in every jail on Linux and macOS. protocol.h tells its story. */
#include "sandbox/helper/helper_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A socket stays in the network where it was made. Handed out, this one lets guestroom serve the
 * jail's loopback from outside, with nothing in between. */
static void hand_out_listener(const char *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        report_failure(REPORT_NO_JAIL, "cannot listen on the jail's port", port);
    report_send((struct report){.kind = REPORT_READY}, listener);
    close(listener);
}

static unsigned look_around(const struct plan *plan) {
    unsigned findings = system_findings();
    if (access(plan->canary, F_OK) != 0 && errno == ENOENT)
        findings |= FOUND_FILES_CONFINED;
    struct statvfs disk;
    if (statvfs(".", &disk) == 0 && (disk.f_flag & ST_RDONLY))
        findings |= FOUND_PROJECT_READ_ONLY;
    return findings;
}

static int supervise(const char *gateway_port) {
    /* Only the socket tells the helper to stop, so that it always gets to clean up. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    fcntl(HELPER_SOCKET, F_SETFD, FD_CLOEXEC);
    system_ready_helper();

    if (gateway_port)
        hand_out_listener(gateway_port);
    else
        report_send((struct report){.kind = REPORT_READY}, -1);

    struct plan plan = plan_receive();
    system_shield_helper();
    if (chdir(plan.folder) != 0)
        report_failure(REPORT_NO_JAIL, "cannot enter", plan.folder);
    if (plan.required && (plan.required & ~look_around(&plan))) {
        report_send((struct report){REPORT_NO_JAIL, .cause = "the jail is not as it was asked for"},
                    -1);
        return EXIT_FAILURE;
    }
    pid_t program = program_start(&plan);
    report_send((struct report){REPORT_STARTED, .program_id = program}, -1);

    int exit_code = program_await(program);
    /* When process 1 exits, the kernel ends all the others and waits for them. */
    if (getpid() != 1)
        program_end_descendants(program, plan.mark);
    report_send((struct report){.kind = REPORT_ENDED}, -1);
    return exit_code;
}

int main(int count, char **arguments) {
    if (count == 3 && strcmp(arguments[1], HELPER_INSIDE) == 0)
        return supervise(arguments[2]);
    if (count == 2 && strcmp(arguments[1], HELPER_OUTSIDE) == 0)
        return supervise(NULL);
    if (count == 5 && strcmp(arguments[1], HELPER_CANARY) == 0)
        return canary_main(arguments + 2);
    fputs("This program is a part of guestroom, which starts it when it is needed.\n", stderr);
    return 2;
}
