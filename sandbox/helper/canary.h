/* sandbox/helper/canary.h: what the helper manages to do as the probe's jailed program.
 * Its arguments are a file of the host, the gateway's port, and a port on the host's loopback. */
#pragma once

enum access {
    ACCESS_READ_HOST_FILE = 1 << 0,
    ACCESS_WRITE_HOST_FILE = 1 << 1,
    ACCESS_REACH_HOST_PORT = 1 << 2,
    ACCESS_REACH_GATEWAY = 1 << 3,
    ACCESS_WRITE_HOME = 1 << 4,
    ACCESS_WRITE_PROJECT = 1 << 5,
    ACCESS_START_SHELL = 1 << 6,
    ACCESS_READ_OTHER_ENVIRONMENT = 1 << 7,
};

/* It prints this, then the accesses that it had, in decimal. */
#define CANARY_SAYS "accesses "
