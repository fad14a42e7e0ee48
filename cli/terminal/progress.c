#include "cli/terminal/progress.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

enum { BAR_COLUMNS = 24, SETTLED_MS = 2000, STALLED_MS = 5000, SAMPLE_EVERY_MS = 10000 };

static void add_time_left(const struct progress_bar *progress, int64_t now_ms, struct buffer *out) {
    int64_t taken_ms = now_ms - progress->older.at_ms;
    uint64_t moved = progress->done - progress->older.done;
    if (taken_ms < SETTLED_MS || moved == 0 || progress->done == progress->total)
        return;
    double left_ms = (double)(progress->total - progress->done) * (double)taken_ms / (double)moved;
    int64_t seconds = (int64_t)SMALLER(left_ms / 1000 + 1, 1e9);
    int64_t minutes = (seconds + 30) / 60;
    if (seconds < 100)
        buffer_format(out, ", %" PRId64 " s left", seconds);
    else if (minutes < 100)
        buffer_format(out, ", %" PRId64 " min left", minutes);
    else
        buffer_format(out, ", %" PRId64 " h left", (minutes + 30) / 60);
}

void progress_describe(struct progress_bar *progress, const char *verb, uint64_t done,
                       uint64_t total, int64_t now_ms, struct buffer *out) {
    struct progress_sample now = {now_ms, SMALLER(done, total)};
    /* An estimate wavers a little, but a transfer that falls far back has started again. */
    if (!text_equal(progress->verb, verb) || progress->total != total ||
        now.done < progress->done / 2)
        *progress = (struct progress_bar){verb, total, now.done, now_ms, now, now};
    /* A stall says nothing about the pace after it. */
    if (now_ms - progress->moved_ms > STALLED_MS)
        progress->older = progress->newer =
            (struct progress_sample){now_ms, LARGER(progress->done, now.done)};
    if (now.done > progress->done)
        progress->moved_ms = now_ms;
    progress->done = now.done = LARGER(progress->done, now.done);
    if (now_ms - progress->newer.at_ms > SAMPLE_EVERY_MS) {
        progress->older = progress->newer;
        progress->newer = now;
    }

    uint64_t percent = total > 0 ? (uint64_t)((double)now.done * 100 / (double)total) : 100;
    buffer_format(out, "%s [", verb);
    for (uint64_t column = 0; column < BAR_COLUMNS; column++)
        buffer_add_byte(out, column < percent * BAR_COLUMNS / 100 ? '#' : '-');
    buffer_format(out, "] %3" PRIu64 "%% of %s", percent,
                  amount_show((int64_t)total, UNIT_BYTES).text);
    add_time_left(progress, now_ms, out);
}
