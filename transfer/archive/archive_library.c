#include "transfer/archive/archive_library.h"

#include <time.h>

void archive_library_start(void) {
    tzset();
}
