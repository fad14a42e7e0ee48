/* transfer/archive/codec.h: four decompression libraries behind one interface.
 * decoder.h names the tests that libarchive's filters fail. */
#pragma once

#include "base/stream.h"

/* What `xz -9` and `zstd --long` need, and no more. */
enum { CODEC_WINDOW_LOG = 27 };

enum codec_status { CODEC_MORE, CODEC_END, CODEC_CORRUPT, CODEC_TOO_LARGE };

struct codec_output {
    char *data;
    size_t room;
};

struct codec {
    const char *name;
    /* For one stream. */
    void *(*start)(void);
    /* Moves both on by what it used. Neither is larger than an unsigned int. */
    enum codec_status (*step)(void *state, struct span *input, struct codec_output *output);
    void (*end)(void *state);
};

/* Deflate is gzip's data with nothing around it. */
extern const struct codec codec_gzip, codec_deflate, codec_bzip2, codec_xz, codec_zstd;

/* By the first six bytes; NULL if they are no codec's. */
const struct codec *codec_detect(const char *head);
