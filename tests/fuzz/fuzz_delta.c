/* Any delta, to a tree with a link that leads out, is refused or keeps tree and catalog in step. */
#include "tests/fuzz/trial_workspace.h"

#include "transfer/archive/archive_writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool upload_project(struct error *err) {
    const struct file_stamp file = {.kind = FILE_REGULAR};
    const struct file_stamp link = {.kind = FILE_LINK};
    AUTO_BUFFER struct buffer tar = {0};
    struct writer to = writer_to_buffer(&tar);
    AUTO_ARCHIVE_WRITER struct archive_writer writer = {.type = WRITE_TAR, .to = &to};
    if (!archive_writer_open(&writer, err) || !archive_writer_add(&writer, "a", &file, NULL, err) ||
        !archive_writer_add(&writer, "d/e/f", &file, NULL, err) ||
        !archive_writer_add(&writer, "l", &link, "../../outside", err) ||
        !archive_writer_finish(&writer, err))
        return false;
    struct span bytes = {tar.data, tar.size};
    struct reader from = reader_from_span(&bytes);
    return workspace_fill(trial_workspace(), &from, &trial_limits, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error err;
    if (!upload_project(&err))
        abort();
    /* A tar is whole blocks, so the rest is the head. */
    AUTO_BUFFER struct buffer delta = trial_mend_tar(data, size, size % 512);
    struct span bytes = {delta.data, delta.size};
    struct reader from = reader_from_span(&bytes);
    trial_check(workspace_update(trial_workspace(), &from, &trial_limits, &err));
    return 0;
}
