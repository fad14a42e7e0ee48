/* Any upload is refused, or gives a tree that matches its catalog. */
#include "tests/fuzz/trial_workspace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_BUFFER struct buffer archive = trial_mend_tar(data, size, 0);
    struct span bytes = {archive.data, archive.size};
    struct reader from = reader_from_span(&bytes);
    struct error err = {0};
    bool taken = workspace_fill(trial_workspace(), &from, &trial_limits, &err);
    /* Bad input is never the host's fault. */
    if (!taken && error_http_status(err.code) >= 500) {
        fprintf(stderr, "%s\n", err.message);
        abort();
    }
    trial_check(taken);
    return 0;
}
