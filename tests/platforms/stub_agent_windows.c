/* A Windows program for the tests to share. Its first argument picks its part:
 *   -c            as sh.exe, but its input is a batch file
 *   detach PORT   leaves a child behind that holds a connection to 127.0.0.1:PORT while it lives
 *   -C            as git.exe, whose settings name .git/hidden as the file of patterns to ignore
 *   -p            as Claude Code: saves its arguments and its input in the project, and succeeds */
#include <winsock2.h>

#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void save_input(const char *path) {
    FILE *file = fopen(path, "wb");
    _setmode(0, O_BINARY);
    for (int byte = 0; (byte = getchar()) != EOF;)
        putc(byte, file);
    fclose(file);
}

static int run_batch(void) {
    char script[MAX_PATH];
    snprintf(script, sizeof script, "%s\\script.cmd", getenv("TEMP"));
    save_input(script);
    return system("call \"%TEMP%\\script.cmd\"");
}

static int linger(HANDLE connected, const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((u_short)atoi(port))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    SOCKET line = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(line, (struct sockaddr *)&address, sizeof address) != 0)
        return 1;
    SetEvent(connected);
    char byte = 0;
    return recv(line, &byte, 1, 0);
}

static int detach(bool is_child, const char *port) {
    HANDLE connected = CreateEventA(NULL, TRUE, FALSE, port);
    if (is_child)
        return linger(connected, port);
    _spawnl(_P_NOWAIT, _pgmptr, "stub", "linger", port, NULL);
    return (int)WaitForSingleObject(connected, 60000);
}

static int record(char **arguments) {
    FILE *file = fopen("arguments.txt", "wb");
    for (; *arguments; arguments++)
        fprintf(file, "%s\n", *arguments);
    fclose(file);
    save_input("prompt.txt");
    puts("{\"type\": \"result\", \"subtype\": \"success\", \"result\": \"recorded\"}");
    return 0;
}

static int list_git_settings(const char *top) {
    _setmode(1, O_BINARY);
    printf("core.repositoryformatversion\n0%ccore.excludesfile\n%s/.git/hidden%c", 0, top, 0);
    return 0;
}

int main(int argc, char **argv) {
    const char *part = argc > 1 ? argv[1] : "";
    if (strcmp(part, "-c") == 0)
        return run_batch();
    if (strcmp(part, "detach") == 0 || strcmp(part, "linger") == 0)
        return detach(strcmp(part, "linger") == 0, argv[2]);
    if (strcmp(part, "-C") == 0)
        return list_git_settings(argv[2]);
    if (strcmp(part, "-p") == 0)
        return record(argv + 1);
    puts("1.0.0");
    return 0;
}
