/* sandbox/helper/canary.h: what the helper manages to do as the probe's jailed program.
 * Its arguments are a file of the host, the door's port, and a port on the host's loopback. */
#pragma once

enum feat {
    FEAT_READ_HOST_FILE = 1 << 0,
    FEAT_WRITE_HOST_FILE = 1 << 1,
    FEAT_REACH_HOST_PORT = 1 << 2,
    FEAT_REACH_DOOR = 1 << 3,
    FEAT_WRITE_HOME = 1 << 4,
    FEAT_WRITE_PROJECT = 1 << 5,
    FEAT_START_SHELL = 1 << 6,
};

/* It prints this, then its feats in decimal. */
#define CANARY_SAYS "feats "
