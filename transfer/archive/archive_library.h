/* transfer/archive/archive_library.h: what every use of libarchive shares. */
#pragma once

/* Loads what libarchive would otherwise read from the disk on first use. A process calls it before
 * it gives up its access to files; any other need not. A second call does no harm. */
void archive_library_start(void);
