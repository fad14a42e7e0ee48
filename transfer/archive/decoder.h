/* transfer/archive/decoder.h: reads compressed streams, one after another, as their plain bytes.
 * libarchive's own filters check no gzip CRC (the case bad-crc.tar.gz), pass over junk after gzip
 * and bzip2 (test_a_compressor_s_trailer_is_checked_even_far_behind_the_tar), and put no limit on
 * xz's memory (test_an_xz_dictionary_that_would_take_gigabytes_is_refused). */
#pragma once

#include "transfer/archive/codec.h"

struct decoder;

#define AUTO_DECODER AUTO(decoder_release)

/* Borrows `from`. */
struct decoder *decoder_new(const struct codec *codec, const struct reader *from);
void decoder_release(struct decoder **owner);

/* It ends only after a whole stream whose checksum is right. */
struct reader decoder_reader(struct decoder *decoder);
