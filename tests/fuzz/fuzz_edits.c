/* Any edits file is refused, or can be written as a patch and as both archives. */
#include "tests/fuzz/trial_workspace.h"

#include "transfer/edits/export.h"
#include "transfer/edits/hashing.h"
#include "transfer/edits/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool discard(void *context, const void *bytes, size_t size, struct error *err) {
    (void)context, (void)bytes, (void)size, (void)err;
    return true;
}

static const struct writer nowhere = {discard, NULL};

/* A fuzzer can't guess a hash. */
static bool mend_hash(const struct edits *edits, struct file_version *side, struct error *err) {
    struct slice slice = edits_version_slice(edits, side);
    struct reader stored = slice_reader(&slice);
    struct hashing hashing;
    struct reader hashed = hashing_start(&hashing, &stored);
    bool read = stream_copy(&hashed, &nowhere, err);
    if (side->kind != FILE_NONE)
        hashing_finish(&hashing, side->hash);
    return read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_CLOSE int fd = os_open(trial_edits_path(), OPEN_UPDATE);
    if (!os_write(fd, data, size) || !os_truncate(fd, size))
        abort();
    AUTO_EDITS struct edits *edits = NULL;
    struct error err;
    if (!edits_open(trial_edits_path(), &edits, &err))
        return 0;
    for (size_t i = 0; i < edits->change_count; i++)
        if (!mend_hash(edits, &edits->changes[i].before, &err) ||
            !mend_hash(edits, &edits->changes[i].after, &err))
            abort();
    if (!patch_write(edits, &nowhere, &err) || !export_write(edits, EXPORT_ZIP, &nowhere, &err) ||
        !export_write(edits, EXPORT_TAR_GZ, &nowhere, &err))
        abort();
    return 0;
}
