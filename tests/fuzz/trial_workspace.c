#include "tests/fuzz/trial_workspace.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"
#include "transfer/archive/tar_read.h"

const struct limits trial_limits = {.unpacked_bytes = MB, .entries = 200, .depth = 16};

static char *scratch, *outside, *edits_path;
static struct workspace *workspace;

static void clean_up(void) {
    workspace_close(workspace);
    remove_tree(scratch);
}

struct workspace *trial_workspace(void) {
    if (workspace)
        return workspace;
    AUTO_FREE char *unique = random_hex(6);
    scratch =
        text_format("%s/guestroom-fuzz-%s", os_env("TMPDIR") ? os_env("TMPDIR") : "/tmp", unique);
    outside = path_join(scratch, "outside");
    edits_path = path_join(scratch, "edits");
    AUTO_FREE char *folder = path_join(scratch, "workspace");
    struct error err;
    if (!folder_make(outside, &err) || !workspace_prepare(folder, &err) ||
        !workspace_open(folder, 1, &workspace, &err) || atexit(clean_up) != 0)
        abort();
    return workspace;
}

const char *trial_edits_path(void) {
    trial_workspace();
    return edits_path;
}

struct buffer trial_mend_tar(const uint8_t *data, size_t size, size_t first_header) {
    enum { BLOCK = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8 };
    struct buffer tar = {0};
    buffer_add(&tar, data, size);
    for (size_t at = first_header; at + BLOCK <= size; at += BLOCK) {
        char *header = tar.data + at;
        if (!tar_is_marked(header))
            continue;
        memset(header + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
        unsigned sum = 0;
        for (size_t i = 0; i < BLOCK; i++)
            sum += (unsigned char)header[i];
        snprintf(header + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
    }
    return tar;
}

void trial_check(bool taken) {
    AUTO_STRINGS struct string_list strays = {0};
    struct error err;
    if (!folder_list(outside, &strays, &err) || strays.count > 0)
        abort();
    struct collect_options options = {.limits = &trial_limits, .keep = true};
    AUTO_EDITS struct edits *edits = NULL;
    if (taken &&
        (!workspace_save(workspace, &err) ||
         !workspace_collect(workspace, &options, edits_path, &err) ||
         !edits_open(edits_path, &edits, &err) || edits->change_count + edits->omitted_count > 0))
        abort();
}
