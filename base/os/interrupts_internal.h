/* base/os/interrupts_internal.h: the count that each platform's handler adds to. */
#pragma once

#include <stdatomic.h>

extern atomic_int process_interrupts;
