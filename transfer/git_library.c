#include "transfer/git_library.h"

#include <pthread.h>

static void start(void) {
    git_libgit2_init();
}

void git_library_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

const char *git_library_cause(void) {
    const git_error *cause = git_error_last();
    return cause ? cause->message : "libgit2 gives no cause";
}
