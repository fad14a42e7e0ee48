/* Any compact edits are refused, or expand to an edits file that opens. */
#include "tests/fuzz/trial_workspace.h"

#include "transfer/archive/zstd_writer.h"
#include "transfer/edits/compact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool find_zeros(void *zeros, const char *path, const struct file_version *version,
                       struct slice *out) {
    (void)path;
    *out = (struct slice){*(int *)zeros, 0, version->size};
    return true;
}

/* A fuzzer would get nowhere through the compression. */
static bool write_packed(int fd, const uint8_t *data, size_t size, struct error *err) {
    struct writer file = writer_to_fd(&fd);
    AUTO_ZSTD_WRITER struct zstd_writer *zstd =
        zstd_writer_new((struct packing){.is_local = true}, &file);
    struct writer packed = zstd_writer_input(zstd);
    return writer_write(&file, "GR-BRIEF\1\0\0\0", 12, err) &&
           writer_write(&packed, data, size, err) && zstd_writer_finish(zstd, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_CLOSE int fd = os_open(trial_edits_path(), OPEN_TRUNCATE);
    struct error err;
    if (!write_packed(fd, data, size, &err))
        abort();
    AUTO_CLOSE int zeros = os_open("/dev/zero", OPEN_READ);
    const struct compact_sources sources = {fd, -1, find_zeros, &zeros, 1 << 20};
    AUTO_EDITS struct edits *edits = NULL;
    if (compact_expand(&sources, trial_edits_path(), &err) &&
        !edits_open(trial_edits_path(), &edits, &err))
        abort();
    return 0;
}
