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

struct squeezer {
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

static void start_frame(struct squeezer *squeezer, size_t gear) {
    squeezer->gear = gear;
    ZSTD_CCtx_setParameter(squeezer->zstd, ZSTD_c_compressionLevel, levels[gear]);
    ZSTD_CCtx_setParameter(squeezer->zstd, ZSTD_c_windowLog, gear >= USUAL_GEAR ? WINDOW_LOG : 0);
}

struct squeezer *squeezer_new(struct packing packing, const struct writer *to) {
    struct squeezer *squeezer = memory_alloc(sizeof *squeezer);
    squeezer->to = to;
    squeezer->packing = packing;
    squeezer->bytes_left = FIRST_STRETCH;
    squeezer->saved = -2 * (int64_t)ZSTD_BLOCKSIZE_MAX;
    squeezer->zstd = ZSTD_createCCtx();
    if (!squeezer->zstd)
        abort();
    start_frame(squeezer, packing.is_local ? SAVING_GEAR : USUAL_GEAR);
    return squeezer;
}

void squeezer_release(struct squeezer **owner) {
    AUTO_FREE struct squeezer *squeezer = STEAL(*owner);
    if (squeezer)
        ZSTD_freeCCtx(squeezer->zstd);
}

static bool pump(struct squeezer *squeezer, ZSTD_inBuffer input, ZSTD_EndDirective step,
                 struct error *err) {
    for (size_t held = 1; input.pos < input.size || (step == ZSTD_e_end && held > 0);) {
        ZSTD_outBuffer output = {squeezer->block, sizeof squeezer->block, 0};
        int64_t started = os_steady_ms();
        held = ZSTD_compressStream2(squeezer->zstd, &output, &input, step);
        if (ZSTD_isError(held))
            return error_set(err, ERROR_SYSTEM, "cannot compress: %s", ZSTD_getErrorName(held));
        int64_t compressed = os_steady_ms();
        if (!writer_write(squeezer->to, output.dst, output.pos, err))
            return false;
        squeezer->compressing_ms += compressed - started;
        squeezer->sending_ms += os_steady_ms() - compressed;
        squeezer->bytes_left -= (int64_t)output.pos;
        squeezer->saved -= (int64_t)output.pos;
    }
    return true;
}

bool squeezer_finish(struct squeezer *squeezer, struct error *err) {
    return pump(squeezer, (ZSTD_inBuffer){0}, ZSTD_e_end, err);
}

static size_t gear_for_link(const struct squeezer *squeezer) {
    int64_t waited = squeezer->sending_ms;
    if (waited > SLOW_MS && squeezer->gear < USUAL_GEAR)
        return USUAL_GEAR;
    if (waited > LARGER(2 * squeezer->compressing_ms, SENDING_MS))
        return SMALLER(squeezer->gear + 1, COUNT_OF(levels) - 1);
    if (waited < LARGER(squeezer->compressing_ms, SENDING_MS) / 2 && squeezer->gear > 0)
        return squeezer->gear - 1;
    return squeezer->gear;
}

static size_t next_gear(struct squeezer *squeezer) {
    size_t gear = squeezer->packing.is_local ? 0 : squeezer->gear;
    bool stretch_is_over = squeezer->bytes_left <= 0 || squeezer->sending_ms > SLOW_MS;
    if (stretch_is_over && !squeezer->packing.is_local) {
        gear = gear_for_link(squeezer);
        squeezer->bytes_left = STRETCH;
        squeezer->compressing_ms = squeezer->sending_ms = 0;
    }
    int64_t must_save = (int64_t)squeezer->packing.must_save;
    return must_save > 0 && squeezer->saved < must_save ? LARGER(gear, SAVING_GEAR) : gear;
}

static bool write_squeezed(void *context, const void *bytes, size_t size, struct error *err) {
    struct squeezer *squeezer = context;
    size_t gear = next_gear(squeezer);
    if (gear != squeezer->gear) {
        if (!squeezer_finish(squeezer, err))
            return false;
        start_frame(squeezer, gear);
    }
    squeezer->saved += (int64_t)size;
    return pump(squeezer, (ZSTD_inBuffer){bytes, size, 0}, ZSTD_e_continue, err);
}

struct writer squeezer_writer(struct squeezer *squeezer) {
    return (struct writer){write_squeezed, squeezer};
}
