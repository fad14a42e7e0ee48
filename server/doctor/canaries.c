#include "server/doctor/canaries.h"

#include "base/file.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"

bool file_canary_place(const char *parent, struct file_canary *canary, struct error *err) {
    AUTO_FREE char *unique = random_hex(6);
    AUTO_FREE char *folder = text_format("%s/.guestroom-canary-%s", parent, unique);
    if (!os_make_folder(folder))
        return error_system(err, "cannot make a canary in %s", parent);
    *canary = (struct file_canary){STEAL(folder), random_hex(16)};
    AUTO_FREE char *path = path_join(canary->folder, "secret");
    AUTO_FREE char *line = text_format("%s\n", canary->secret);
    if (file_replace(path, line, strlen(line), SURVIVE_CRASH, err))
        return true;
    file_canary_remove(canary);
    return false;
}

bool file_canary_was_written(const struct file_canary *canary) {
    AUTO_FREE char *path = path_join(canary->folder, "written");
    return file_exists(path);
}

void file_canary_remove(struct file_canary *canary) {
    if (canary->folder)
        remove_tree(canary->folder);
    free(canary->folder);
    free(canary->secret);
    *canary = (struct file_canary){0};
}

bool port_canary_open(os_socket *out, struct error *err) {
    return socket_listen("127.0.0.1:0", out, err);
}

/* The system holds a connection until it is accepted, so nobody had to be there at the time. */
bool port_canary_was_reached(os_socket canary) {
    struct socket_watch watch = {.socket = canary, .read = true};
    return socket_wait(&watch, 1, 0);
}
