#include "server/worker/compact_jobs_internal.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/run/folders.h"
#include "transfer/edits/compact.h"

static bool store_part(const struct edits *edits, const char *path,
                       bool (*write)(const struct edits *, const struct writer *, struct error *)) {
    AUTO_FREE char *draft = text_format("%s.draft", path);
    int fd = os_open(draft, OPEN_TRUNCATE);
    struct writer to = writer_to_fd(&fd);
    struct error ignored;
    bool written = fd >= 0 && write(edits, &to, &ignored);
    if (fd >= 0 && close(fd) == 0 && written && os_rename(draft, path))
        return true;
    os_remove_file(draft);
    return false;
}

/* The compact edits come last, so that they never exist without their originals. */
void compact_jobs_store(const struct edits *edits, const char *edits_path) {
    AUTO_FREE char *results = path_parent(edits_path);
    AUTO_FREE char *originals = path_join(results, ORIGINALS_FILE);
    AUTO_FREE char *compact = path_join(results, COMPACT_FILE);
    if (store_part(edits, originals, compact_write_originals) &&
        !store_part(edits, compact, compact_write))
        os_remove_file(originals);
}

static int open_part(const char *results, const char *name) {
    AUTO_FREE char *path = path_join(results, name);
    return os_open(path, OPEN_READ);
}

bool compact_jobs_expand(const char *results, const char *edits_path, struct error *err) {
    AUTO_CLOSE int compact = open_part(results, COMPACT_FILE);
    AUTO_CLOSE int originals = open_part(results, ORIGINALS_FILE);
    struct compact_sources sources = {.compact = compact, .originals = originals};
    if (compact < 0 || originals < 0 || !os_free_disk_bytes(results, &sources.most_bytes))
        return error_system(err, "cannot read the run's edits");
    sources.most_bytes /= 2;
    return compact_expand(&sources, edits_path, err);
}
