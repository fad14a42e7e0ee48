/* hoarder FORM PIECES MILLISECONDS: holds pieces of 8 MB in that form, and then waits. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE = 8 << 20 };

static void need(int holds) {
    if (!holds) {
        perror("hoarder");
        exit(1);
    }
}

static int filled(int fd) {
    need(posix_fallocate(fd, 0, PIECE) == 0);
    return fd;
}

static char *mapped(int fd, size_t size) {
    char *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    need(bytes != MAP_FAILED);
    return bytes;
}

static void hold(const char *form) {
    int fd = -1;
    if (strstr(form, "memfd")) {
        fd = filled(memfd_create("piece", 0));
    } else if (strstr(form, "unlinked")) {
        fd = filled(open("piece", O_RDWR | O_CREAT, 0600));
        unlink("piece");
    } else if (strstr(form, "posix")) {
        char name[32];
        snprintf(name, sizeof name, "/hoarder-%d", getpid());
        fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
        shm_unlink(name);
        filled(fd);
    } else if (strstr(form, "sysv")) {
        int id = shmget(IPC_PRIVATE, PIECE, 0600);
        char *bytes = shmat(id, NULL, 0);
        need(id >= 0);
        /* Outside a jail, nothing else would ever remove it. */
        if (strstr(form, "removed"))
            shmctl(id, IPC_RMID, NULL);
        memset(bytes, 1, PIECE);
        need((strstr(form, "removed") ? madvise(bytes, PIECE, MADV_DONTNEED) : shmdt(bytes)) == 0);
    } else if (strstr(form, "sparse")) {
        fd = memfd_create("piece", 0);
        need(ftruncate(fd, 64L * PIECE) == 0);
        *mapped(fd, 64L * PIECE) = 1;
    } else {
        char *bytes = mapped(-1, PIECE);
        if (fork() == 0) {
            memset(bytes, 1, PIECE);
            _exit(0);
        }
        wait(NULL);
    }
    if (strstr(form, "touched"))
        memset(mapped(fd, PIECE), 1, PIECE);
    if (strstr(form, "closed")) {
        mapped(fd, PIECE);
        close(fd);
    }
}

int main(int count, char **arguments) {
    need(count == 4);
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--) {
        hold(arguments[1]);
        usleep(20000);
    }
    for (int forks = strstr(arguments[1], "touched") ? 2 : 0; forks > 0; forks--)
        need(fork() >= 0);
    usleep((useconds_t)strtol(arguments[3], NULL, 10) * 1000);
    return 0;
}
