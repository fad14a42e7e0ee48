#include "transfer/squeezer.h"

#include "base/memory.h"
#include "base/os_system.h"
#include "base/units.h"

#include <zstd.h>

/* The first is little more than a copy. */
static const int levels[] = {-500, -3, 1, 4, 7};
enum { USUAL_GEAR = 3, WINDOW_LOG = 23 };

/* Waits in one stretch: the mere cost of sending; what a busy host on the same machine causes,
 * which compressing would make busier; and surely a slow link. */
enum { SENDING_MS = 16, BUSY_HOST_MS = 80, SLOW_MS = 200 };

/* Buffers on the way swallow the first megabytes at once, which says nothing about the link. */
#define FIRST_STRETCH (8 * MB)
#define STRETCH (4 * MB)

struct squeezer {
    const struct writer *to;
    ZSTD_CCtx *zstd;
    enum bundle_packing packing;
    size_t gear;
    /* Of the present stretch of output, after which the gear is chosen anew. */
    int64_t bytes_left, compressing_ms, sending_ms;
    char block[128 * 1024];
};

static void start_frame(struct squeezer *squeezer, size_t gear) {
    squeezer->gear = gear;
    ZSTD_CCtx_setParameter(squeezer->zstd, ZSTD_c_compressionLevel, levels[gear]);
    ZSTD_CCtx_setParameter(squeezer->zstd, ZSTD_c_windowLog, gear >= USUAL_GEAR ? WINDOW_LOG : 0);
}

struct squeezer *squeezer_new(enum bundle_packing packing, const struct writer *to) {
    struct squeezer *squeezer = memory_alloc(sizeof *squeezer);
    squeezer->to = to;
    squeezer->packing = packing;
    squeezer->bytes_left = FIRST_STRETCH;
    squeezer->zstd = ZSTD_createCCtx();
    if (!squeezer->zstd)
        abort();
    start_frame(squeezer, packing == BUNDLE_ADAPTIVE_FROM_PLAIN ? 0 : USUAL_GEAR);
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
    }
    return true;
}

bool squeezer_finish(struct squeezer *squeezer, struct error *err) {
    return pump(squeezer, (ZSTD_inBuffer){0}, ZSTD_e_end, err);
}

static size_t best_gear(const struct squeezer *squeezer) {
    int64_t waited = squeezer->sending_ms;
    int64_t usual = squeezer->packing == BUNDLE_ADAPTIVE_FROM_PLAIN ? BUSY_HOST_MS : SENDING_MS;
    if (waited > SLOW_MS && squeezer->gear < USUAL_GEAR)
        return USUAL_GEAR;
    if (waited > LARGER(2 * squeezer->compressing_ms, usual))
        return SMALLER(squeezer->gear + 1, COUNT_OF(levels) - 1);
    if (waited < LARGER(squeezer->compressing_ms, usual) / 2 && squeezer->gear > 0)
        return squeezer->gear - 1;
    return squeezer->gear;
}

static bool write_squeezed(void *context, const void *bytes, size_t size, struct error *err) {
    struct squeezer *squeezer = context;
    bool stretch_is_over = squeezer->bytes_left <= 0 || squeezer->sending_ms > SLOW_MS;
    if (stretch_is_over && squeezer->packing != BUNDLE_ZSTD) {
        size_t gear = best_gear(squeezer);
        if (gear != squeezer->gear) {
            if (!squeezer_finish(squeezer, err))
                return false;
            start_frame(squeezer, gear);
        }
        squeezer->bytes_left = STRETCH;
        squeezer->compressing_ms = squeezer->sending_ms = 0;
    }
    return pump(squeezer, (ZSTD_inBuffer){bytes, size, 0}, ZSTD_e_continue, err);
}

struct writer squeezer_writer(struct squeezer *squeezer) {
    return (struct writer){write_squeezed, squeezer};
}
