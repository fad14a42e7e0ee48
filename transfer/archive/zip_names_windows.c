/* libarchive marks a name that it has itself converted from UTF-16. */
#include "transfer/archive/zip_names_internal.h"

#include "base/cleanup.h"
#include "base/windows_text.h"

const char zip_names_options[] = "hdrcharset=UTF-8";

void zip_names_load(void) {
}

int zip_names_write_header(struct archive *zip, struct archive_entry *entry) {
    const char *link = archive_entry_symlink(entry);
    AUTO_FREE wchar_t *name = utf16_from_utf8(archive_entry_pathname(entry));
    AUTO_FREE wchar_t *target = link ? utf16_from_utf8(link) : NULL;
    if (name)
        archive_entry_copy_pathname_w(entry, name);
    if (target)
        archive_entry_copy_symlink_w(entry, target);
    return archive_write_header(zip, entry);
}
