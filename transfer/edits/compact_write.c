#include "transfer/edits/compact.h"

#include "base/memory.h"
#include "transfer/archive/zstd_writer.h"
#include "transfer/edits/compact_internal.h"
#include "transfer/rsync/difference.h"

const struct binary_format compact_format = {"GR-BRIEF", 1, "the edits", ERROR_CORRUPT_STATE};
const struct binary_format originals_format = {"GR-OLDER", 1, "the edits", ERROR_CORRUPT_STATE};

/* Below this, a file costs less to send than to look for or to describe. */
enum { SMALLEST_ORIGINAL_BYTES = 256 };

static bool is_worth_finding(const struct file_version *before) {
    return before->kind == FILE_REGULAR && before->size >= SMALLEST_ORIGINAL_BYTES;
}

static int compare_bytes(const struct file_version *a, const struct file_version *b) {
    return a->size != b->size ? (a->size < b->size ? -1 : 1)
                              : memcmp(a->hash, b->hash, sizeof a->hash);
}

/* Of versions with the same bytes, the one that costs least carries them. */
static int cost(const struct carried *item) {
    return item->version == &item->edit->before ? 0 : is_worth_finding(&item->edit->before) ? 1 : 2;
}

static int compare_bytes_then_cost(const void *first, const void *second) {
    const struct carried *a = *(struct carried *const *)first;
    const struct carried *b = *(struct carried *const *)second;
    int order = compare_bytes(a->version, b->version);
    return order != 0 ? order : cost(a) != cost(b) ? cost(a) - cost(b) : (a > b) - (a < b);
}

static enum carriage choose_carriage(const struct carried *item) {
    if (item->carrier != item->version)
        return CARRIED_NOT;
    if (!is_worth_finding(&item->edit->before))
        return CARRIED_WHOLE;
    return item->version == &item->edit->before ? CARRIED_AS_ORIGINAL : CARRIED_AS_DIFFERENCE;
}

struct carried *compact_plan(const struct edits *edits) {
    size_t count = edits->change_count;
    struct carried *plan = memory_alloc((2 * count + 1) * sizeof *plan);
    AUTO_FREE struct carried **sorted = memory_alloc((2 * count + 1) * sizeof(struct carried *));
    size_t existing = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        struct edit *edit = &edits->changes[i < count ? i : i - count];
        plan[i] = (struct carried){edit, .version = i < count ? &edit->before : &edit->after};
        if (plan[i].version->kind != FILE_NONE)
            sorted[existing++] = &plan[i];
    }
    qsort(sorted, existing, sizeof(struct carried *), compare_bytes_then_cost);
    for (size_t i = 0; i < existing; i++) {
        struct carried *item = sorted[i];
        bool repeats = i > 0 && compare_bytes(sorted[i - 1]->version, item->version) == 0;
        item->carrier = repeats ? sorted[i - 1]->carrier : item->version;
        item->carriage = choose_carriage(item);
    }
    return plan;
}

static bool write_table(const struct edits *edits, const struct writer *to, struct error *err) {
    AUTO_BUFFER struct buffer head = {0};
    AUTO_BUFFER struct buffer table = {0};
    edits_add_table(edits, &table);
    edits_add_counts(edits, &head);
    binary_add(&head, table.size, 8);
    return writer_write(to, head.data, head.size, err) &&
           writer_write(to, table.data, table.size, err);
}

static bool write_version(const struct edits *edits, const struct carried *item,
                          const struct writer *to, struct error *err) {
    struct slice bytes = edits_version_slice(edits, item->version);
    if (item->carriage != CARRIED_AS_DIFFERENCE)
        return slice_copy(bytes, to, err);
    return difference_write_between(edits_version_slice(edits, &item->edit->before), bytes, to,
                                    err);
}

static bool write_part(const struct edits *edits, bool originals, const struct writer *to,
                       struct error *err) {
    AUTO_BUFFER struct buffer mark = {0};
    binary_add_mark(&mark, originals ? &originals_format : &compact_format);
    /* The originals are seldom sent, so they get the quickest level that saves much. */
    AUTO_ZSTD_WRITER struct zstd_writer *zstd =
        zstd_writer_new((struct packing){.is_local = originals, .must_save = INT64_MAX}, to);
    struct writer packed = zstd_writer_input(zstd);
    if (!writer_write(to, mark.data, mark.size, err) ||
        (!originals && !write_table(edits, &packed, err)))
        return false;
    AUTO_FREE struct carried *plan = compact_plan(edits);
    for (const struct carried *item = plan; item < plan + 2 * edits->change_count; item++)
        if (item->carriage != CARRIED_NOT && (item->carriage == CARRIED_AS_ORIGINAL) == originals &&
            !write_version(edits, item, &packed, err))
            return false;
    return zstd_writer_finish(zstd, err);
}

bool compact_write(const struct edits *edits, const struct writer *to, struct error *err) {
    return write_part(edits, false, to, err);
}

bool compact_write_originals(const struct edits *edits, const struct writer *to,
                             struct error *err) {
    return write_part(edits, true, to, err);
}
