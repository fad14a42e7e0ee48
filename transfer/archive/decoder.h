/* transfer/archive/decoder.h: reads compressed streams, one after another, as their plain bytes.
 * libarchive's own filters check no gzip CRC and put no limit on memory. */
#pragma once

#include "transfer/archive/codec.h"

struct decoder;

#define AUTO_DECODER AUTO(decoder_release)

/* Borrows `from`. */
struct decoder *decoder_new(const struct codec *codec, const struct reader *from);
void decoder_release(struct decoder **owner);

/* It ends only after a whole stream whose checksum is right. */
struct reader decoder_reader(struct decoder *decoder);
