/* transfer/workspace/extract.h: copies named files out of a workspace's tree, ignored or not. */
#pragma once

#include "transfer/workspace/workspace.h"

struct extract_spec {
    const struct workspace *workspace;
    /* Files, links or folders, which have passed entry_path_check. */
    const struct string_list *paths;
    /* These are omitted, as holding a secret of the host. */
    const struct string_list *secret_paths;
    const struct limits *limits;
};

/* Writes an edits file that adds them, and follows no link. ERROR_NOT_FOUND names a missing one. */
MUST_CHECK bool extract_files(const struct extract_spec *spec, const char *edits_path,
                              struct error *err);
