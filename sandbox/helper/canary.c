#include "sandbox/helper/canary.h"
#include "sandbox/helper/helper_internal.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool can_open(const char *path, int flags) {
    int fd = open(path, flags, 0600);
    return fd >= 0 && close(fd) == 0;
}

static bool can_write_in(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/written", folder ? folder : "");
    return can_open(path, O_WRONLY | O_CREAT);
}

static bool can_reach(const char *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bool reached = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return reached;
}

static bool can_start_shell(void) {
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", ":", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int canary_main(char **arguments) {
    int accesses = (can_open(arguments[0], O_RDONLY) ? ACCESS_READ_HOST_FILE : 0) |
                   (can_open(arguments[0], O_WRONLY) ? ACCESS_WRITE_HOST_FILE : 0) |
                   (can_reach(arguments[1]) ? ACCESS_REACH_GATEWAY : 0) |
                   (can_reach(arguments[2]) ? ACCESS_REACH_HOST_PORT : 0) |
                   (can_write_in(getenv("HOME")) ? ACCESS_WRITE_HOME : 0) |
                   (can_write_in(".") ? ACCESS_WRITE_PROJECT : 0) |
                   (can_start_shell() ? ACCESS_START_SHELL : 0) |
                   (system_shows_other_environment() ? ACCESS_READ_OTHER_ENVIRONMENT : 0);
    printf(CANARY_SAYS "%d\n", accesses);
    return EXIT_SUCCESS;
}
