#include "base/os/interrupts_internal.h"
#include "base/os/system.h"

atomic_int process_interrupts;
static _Thread_local const atomic_int *bound;

int os_interrupt_count(void) {
    return bound ? *bound : process_interrupts;
}

void os_bind_interrupts(const atomic_int *count) {
    bound = count;
}
