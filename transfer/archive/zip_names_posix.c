/* libarchive marks a name if the thread's locale is UTF-8. */
#include "transfer/archive/zip_names_internal.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

const char zip_names_options[] = "";

static locale_t utf8;

static void load_locale(void) {
    const char *const names[] = {"C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; !utf8 && i < COUNT_OF(names); i++)
        utf8 = newlocale(LC_CTYPE_MASK, names[i], NULL);
}

void zip_names_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
}

static bool needs_mark(const char *name) {
    while (*name != '\0' && (unsigned char)*name < 128)
        name++;
    return *name != '\0' && utf8_is_valid(name, strlen(name));
}

int zip_names_write_header(struct archive *zip, struct archive_entry *entry) {
    if (!needs_mark(archive_entry_pathname(entry)))
        return archive_write_header(zip, entry);
    zip_names_load();
    if (!utf8) {
        archive_set_error(zip, ENOENT,
                          "a name outside ASCII needs the locale C.UTF-8; install it on the host, "
                          "or ask for the tar");
        return ARCHIVE_FAILED;
    }
    locale_t before = uselocale(utf8);
    int status = archive_write_header(zip, entry);
    uselocale(before);
    return status;
}
