/* server/doctor/canaries.h: things outside a jail that tell whether a script got at them. */
#pragma once

#include "base/os/socket.h"

/* A new folder that holds a file "secret". */
struct file_canary {
    char *folder;
    char *secret;
};

MUST_CHECK bool file_canary_place(const char *parent, struct file_canary *canary,
                                  struct error *err);
/* Whether a file "written" has appeared beside the secret. */
bool file_canary_was_written(const struct file_canary *canary);
/* Accepts a zeroed one. */
void file_canary_remove(struct file_canary *canary);

/* A port canary is a socket that listens on loopback, and is closed like any other. */
MUST_CHECK bool port_canary_open(os_socket *out, struct error *err);
bool port_canary_was_reached(os_socket canary);
