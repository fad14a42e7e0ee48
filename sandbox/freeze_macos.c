/* An orphan can't be traced to its jail here, so none could be proved to be stopped. */
#include "sandbox/freeze.h"

bool freeze_descendants(pid_t head, struct process_tree *stopped) {
    (void)head, (void)stopped;
    return false;
}

bool freeze_holds(const struct process_tree *stopped) {
    (void)stopped;
    return false;
}
