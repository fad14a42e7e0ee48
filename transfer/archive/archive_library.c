#include "transfer/archive/archive_library.h"

#include "transfer/archive/zip_names_internal.h"

#include <stdlib.h>
#include <time.h>

void archive_library_start(void) {
    static char utc[] = "TZ=UTC0";
    putenv(utc);
    tzset();
    zip_names_load();
    /* The first conversion of a name makes the C library read its list of character sets. */
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        abort();
    archive_entry_update_pathname_utf8(entry, "name");
    archive_entry_free(entry);
}
