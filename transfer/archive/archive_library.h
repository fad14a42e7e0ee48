/* transfer/archive/archive_library.h: what libarchive takes from the process around it. */
#pragma once

/* Loads what libarchive would otherwise read from the disk on first use, and sets the process's
 * time zone to UTC, so that a zip's times do not depend on the host's. A process calls it while it
 * has one thread, before it gives up its access to files. Any other need not, and a second call
 * does no harm. */
void archive_library_start(void);
