/* FSEvents delivers late, so it can't say that nothing has changed until now. */
#include "base/os/notifier.h"

struct notifier *notifier_open(const struct dir *top) {
    (void)top;
    return NULL;
}

void notifier_close(struct notifier *notifier) {
    (void)notifier;
}

int notifier_add(struct notifier *notifier, const struct dir *folder) {
    (void)notifier, (void)folder;
    return -1;
}

bool notifier_read(struct notifier *notifier, const struct dir *top,
                   void (*take)(void *context, const struct notice *notice), void *context) {
    (void)notifier, (void)top, (void)take, (void)context;
    return false;
}
