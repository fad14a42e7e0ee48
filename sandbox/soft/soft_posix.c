/* The soft jail on Linux and macOS: a clean environment, the limits, and nothing left running. */
#include "sandbox/supervisor.h"

static bool start(struct jail *jail, const struct launch *launch, struct error *err) {
    return supervisor_start_outside(jail, &launch->arguments, &launch->input, err);
}

const struct jail_backend jail_soft = {
    .mechanism = "none",
    .start = start,
    .check = supervisor_check,
    .stop = supervisor_stop,
    .freezer = &supervisor_freezer,
};
