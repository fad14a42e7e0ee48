/* transfer/archive/deflater.h: compresses a stream with zlib. */
#pragma once

#include "base/stream.h"

enum deflate_wrapping { DEFLATE_BARE, DEFLATE_ZLIB, DEFLATE_GZIP };

struct deflater;

#define AUTO_DEFLATER AUTO(deflater_release)

/* Borrows `to`. */
struct deflater *deflater_new(enum deflate_wrapping wrapping, const struct writer *to);
void deflater_release(struct deflater **owner);

struct writer deflater_writer(struct deflater *deflater);
MUST_CHECK bool deflater_finish(struct deflater *deflater, struct error *err);
