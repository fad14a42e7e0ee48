/* transfer/archive/zip_names_internal.h: makes libarchive mark a name in a zip as UTF-8 if it is,
 * and keep its bytes either way. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

/* For archive_write_set_options. */
extern const char zip_names_options[];

/* Loads what the system needs for that, once. */
void zip_names_load(void);
/* In place of archive_write_header. */
int zip_names_write_header(struct archive *zip, struct archive_entry *entry);
