/* sandbox/linux/call_filter.h: the seccomp filter of a bubblewrap jail. */
#pragma once

#include "base/error.h"

/* Writes it to a descriptor, as the BPF program that bubblewrap loads. */
MUST_CHECK bool call_filter_write(int fd, struct error *err);
