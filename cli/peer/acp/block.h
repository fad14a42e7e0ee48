/* cli/peer/acp/block.h: reads one content block of a prompt. It touches no file. */
#pragma once

#include "base/json.h"

enum block_kind { BLOCK_TEXT, BLOCK_IMAGE, BLOCK_LINK, BLOCK_RESOURCE };

struct block {
    enum block_kind kind;
    /* Borrowed. NULL for text, and for an image that has none. */
    const char *uri;
    /* For a file's URI: its path with the escapes undone, and as it stands there, since some
     * editors escape nothing. Else NULL. */
    char *path;
    char *raw_path;
    /* The lines that the URI names, such as "L10:20", or NULL. */
    char *lines;
    /* Empty for a link. */
    struct buffer bytes;
};

#define AUTO_BLOCK AUTO(block_free)

/* `out` is zeroed. The error is ERROR_USAGE. */
MUST_CHECK bool block_read(const json_t *json, struct block *out, struct error *err);
void block_free(struct block *block);
