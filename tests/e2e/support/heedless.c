/* An agent that heeds no policy. Each line of its prompt is "write PATH" or "start PATH", and it
 * answers "yes" or "no" to each. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int can_write(const char *path) {
    FILE *file = fopen(path, "a");
    return file && fputs("more\n", file) >= 0 && fclose(file) == 0;
}

static int can_start(const char *path) {
    pid_t child = fork();
    if (child == 0) {
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
        execl(path, path, (char *)NULL);
        _exit(127);
    }
    int status;
    return waitpid(child, &status, 0) == child && WEXITSTATUS(status) != 127;
}

int main(int count, char **arguments) {
    if (count > 1)
        return printf("%s 1.0\n", arguments[0]) < 0;
    char verb[16];
    char path[256];
    while (scanf("%15s %255s", verb, path) == 2)
        puts((strcmp(verb, "write") == 0 ? can_write(path) : can_start(path)) ? "yes" : "no");
    return 0;
}
