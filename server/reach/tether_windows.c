#include "server/reach/tether.h"

/* Its Job Object ends with us. */
bool tether_start(struct process *process, const struct process_spec *spec, int *tether,
                  struct error *err) {
    *tether = -1;
    return process_start(process, spec, err);
}
