#include "transfer/archive/zstd_writer.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/units.h"

#include <zstd.h>

/* The first is little more than a copy. */
static const int levels[] = {-500, -3, 1, 5, 8};
enum { SAVING_GEAR = 2, USUAL_GEAR = 3, WINDOW_LOG = 23 };

/* A shorter wait in one stretch is the mere cost of sending; a longer one is surely a slow link. */
enum { SENDING_MS = 16, SLOW_MS = 200 };

/* Buffers on the way swallow the first megabytes at once, which says nothing about the link. */
#define FIRST_STRETCH (8 * MB)
#define STRETCH (4 * MB)

struct zstd_writer {
    const struct writer *to;
    ZSTD_CCtx *zstd;
    struct packing packing;
    size_t gear;
    /* Input less output. It starts below zero, by what zstd may hold and not have written yet. */
    int64_t saved;
    /* Of the present stretch of output, after which the gear is chosen anew. */
    int64_t bytes_left, compressing_ms, sending_ms;
    char block[128 * 1024];
};

static void start_frame(struct zstd_writer *zstd, size_t gear) {
    zstd->gear = gear;
    ZSTD_CCtx_setParameter(zstd->zstd, ZSTD_c_compressionLevel, levels[gear]);
    ZSTD_CCtx_setParameter(zstd->zstd, ZSTD_c_windowLog, gear >= USUAL_GEAR ? WINDOW_LOG : 0);
}

struct zstd_writer *zstd_writer_new(struct packing packing, const struct writer *to) {
    struct zstd_writer *zstd = memory_alloc(sizeof *zstd);
    zstd->to = to;
    zstd->packing = packing;
    zstd->bytes_left = FIRST_STRETCH;
    zstd->saved = -2 * (int64_t)ZSTD_BLOCKSIZE_MAX;
    zstd->zstd = ZSTD_createCCtx();
    if (!zstd->zstd)
        abort();
    start_frame(zstd, packing.is_local ? SAVING_GEAR : USUAL_GEAR);
    return zstd;
}

void zstd_writer_release(struct zstd_writer **owner) {
    AUTO_FREE struct zstd_writer *zstd = STEAL(*owner);
    if (zstd)
        ZSTD_freeCCtx(zstd->zstd);
}

static bool pump(struct zstd_writer *zstd, ZSTD_inBuffer input, ZSTD_EndDirective step,
                 struct error *err) {
    for (size_t held = 1; input.pos < input.size || (step == ZSTD_e_end && held > 0);) {
        ZSTD_outBuffer output = {zstd->block, sizeof zstd->block, 0};
        int64_t started = os_steady_ms();
        held = ZSTD_compressStream2(zstd->zstd, &output, &input, step);
        if (ZSTD_isError(held))
            return error_set(err, ERROR_SYSTEM, "cannot compress: %s", ZSTD_getErrorName(held));
        int64_t compressed = os_steady_ms();
        if (!writer_write(zstd->to, output.dst, output.pos, err))
            return false;
        zstd->compressing_ms += compressed - started;
        zstd->sending_ms += os_steady_ms() - compressed;
        zstd->bytes_left -= (int64_t)output.pos;
        zstd->saved -= (int64_t)output.pos;
    }
    return true;
}

bool zstd_writer_finish(struct zstd_writer *zstd, struct error *err) {
    return pump(zstd, (ZSTD_inBuffer){0}, ZSTD_e_end, err);
}

static size_t gear_for_link(const struct zstd_writer *zstd) {
    int64_t waited = zstd->sending_ms;
    if (waited > SLOW_MS && zstd->gear < USUAL_GEAR)
        return USUAL_GEAR;
    if (waited > LARGER(2 * zstd->compressing_ms, SENDING_MS))
        return SMALLER(zstd->gear + 1, COUNT_OF(levels) - 1);
    if (waited < LARGER(zstd->compressing_ms, SENDING_MS) / 2 && zstd->gear > 0)
        return zstd->gear - 1;
    return zstd->gear;
}

static size_t next_gear(struct zstd_writer *zstd) {
    size_t gear = zstd->packing.is_local ? 0 : zstd->gear;
    bool stretch_is_over = zstd->bytes_left <= 0 || zstd->sending_ms > SLOW_MS;
    if (stretch_is_over && !zstd->packing.is_local) {
        gear = gear_for_link(zstd);
        zstd->bytes_left = STRETCH;
        zstd->compressing_ms = zstd->sending_ms = 0;
    }
    int64_t must_save = (int64_t)zstd->packing.must_save;
    return must_save > 0 && zstd->saved < must_save ? LARGER(gear, SAVING_GEAR) : gear;
}

static bool write_squeezed(void *context, const void *bytes, size_t size, struct error *err) {
    struct zstd_writer *zstd = context;
    size_t gear = next_gear(zstd);
    if (gear != zstd->gear) {
        if (!zstd_writer_finish(zstd, err))
            return false;
        start_frame(zstd, gear);
    }
    zstd->saved += (int64_t)size;
    return pump(zstd, (ZSTD_inBuffer){bytes, size, 0}, ZSTD_e_continue, err);
}

struct writer zstd_writer_input(struct zstd_writer *zstd) {
    return (struct writer){write_squeezed, zstd};
}
