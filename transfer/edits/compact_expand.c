#include "transfer/edits/compact.h"

#include "base/memory.h"
#include "base/units.h"
#include "transfer/archive/decoder.h"
#include "transfer/edits/compact_internal.h"
#include "transfer/edits/edits_writer.h"
#include "transfer/rsync/difference.h"

/* One of the two files, past its mark and decompressed. It must not be moved. */
struct part {
    struct slice file;
    struct reader packed;
    struct decoder *decoder;
    struct reader reader;
};

struct expansion {
    const struct compact_sources *sources;
    struct part compact;
    struct part originals;
    struct edits table;
    struct edits_writer *writer;
    uint64_t room;
};

bool compact_is_marked(int fd) {
    char magic[BINARY_MAGIC_BYTES] = {0};
    size_t got = 0;
    return os_read_at(fd, magic, sizeof magic, 0, &got) &&
           memcmp(magic, compact_format.magic, sizeof magic) == 0;
}

static bool open_part(int fd, const struct binary_format *format, struct part *part,
                      struct error *err) {
    char mark[BINARY_MARK_BYTES];
    size_t got = 0;
    part->file = (struct slice){fd, 0, INT64_MAX};
    part->packed = slice_reader(&part->file);
    part->decoder = decoder_new(&codec_zstd, &part->packed);
    part->reader = decoder_reader(part->decoder);
    return reader_fill(&part->packed, mark, sizeof mark, &got, err) &&
           binary_check_mark(mark, got, format, err);
}

static bool read_table(const struct reader *from, struct edits *table, struct error *err) {
    char counts[EDITS_COUNTS_BYTES];
    struct bounded rows = {from, 0};
    if (!binary_read(from, counts, sizeof counts, err) ||
        !binary_read_number(from, 8, &rows.left, err))
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    struct reader reader = reader_from_bounded(&rows);
    struct writer keep = writer_to_buffer(&bytes);
    return (rows.left <= EDITS_TABLE_MOST || edits_damaged(err)) &&
           stream_copy(&reader, &keep, err) &&
           edits_table_read((struct span){bytes.data, bytes.size}, counts, UINT64_MAX, table, err);
}

static bool mismatch(const struct carried *item, struct error *err) {
    return error_set(err, ERROR_DELTA_MISMATCH, "the bytes of %.300s do not match their hash",
                     item->edit->path);
}

static bool store(struct expansion *expansion, const struct carried *item,
                  const struct reader *from, struct error *err) {
    struct file_version *wanted = item->version;
    if (wanted->size > expansion->room)
        return error_set(err, ERROR_DISK_FULL,
                         "the edits would take over %s of the disk; make room, and try again",
                         amount_show((int64_t)expansion->sources->most_bytes, UNIT_BYTES).text);
    expansion->room -= wanted->size;
    struct bounded bounded = {from, wanted->size};
    struct reader bytes = reader_from_bounded(&bounded);
    struct file_version stored;
    if (!edits_writer_store(expansion->writer, &bytes, &stored, err))
        return false;
    wanted->offset = stored.offset;
    return (bounded.left == 0 && memcmp(stored.hash, wanted->hash, sizeof stored.hash) == 0) ||
           mismatch(item, err);
}

static bool store_original(struct expansion *expansion, const struct carried *item,
                           struct error *err) {
    const struct compact_sources *sources = expansion->sources;
    if (sources->originals >= 0)
        return store(expansion, item, &expansion->originals.reader, err);
    struct slice found;
    struct reader from = slice_reader(&found);
    return sources->find(sources->context, item->edit->path, item->version, &found)
               ? store(expansion, item, &from, err)
               : mismatch(item, err);
}

static bool store_rebuilt(struct expansion *expansion, const struct carried *item,
                          struct error *err) {
    struct slice before;
    if (!edits_writer_slice(expansion->writer, &item->edit->before, &before, err))
        return false;
    AUTO_REBUILDER struct rebuilder *rebuilder = rebuilder_new(before, &expansion->compact.reader);
    struct reader after = rebuilder_reader(rebuilder);
    size_t surplus = 0;
    return store(expansion, item, &after, err) &&
           reader_read(&after, &(char){0}, 1, &surplus, err) &&
           (surplus == 0 || mismatch(item, err));
}

static bool expand_version(struct expansion *expansion, const struct carried *item,
                           struct error *err) {
    switch (item->carriage) {
    case CARRIED_AS_ORIGINAL:
        return store_original(expansion, item, err);
    case CARRIED_WHOLE:
        return store(expansion, item, &expansion->compact.reader, err);
    case CARRIED_AS_DIFFERENCE:
        return store_rebuilt(expansion, item, err);
    default:
        return true;
    }
}

static bool store_repeat(struct expansion *expansion, const struct carried *item,
                         struct error *err) {
    struct slice stored;
    struct reader from = slice_reader(&stored);
    return edits_writer_slice(expansion->writer, item->carrier, &stored, err) &&
           store(expansion, item, &from, err);
}

/* The versions before, or those after. */
static bool expand_side(struct expansion *expansion, const struct carried *items,
                        struct error *err) {
    const struct carried *end = items + expansion->table.change_count;
    for (const struct carried *item = items; item < end; item++)
        if (!expand_version(expansion, item, err))
            return false;
    for (const struct carried *item = items; item < end; item++)
        if (item->carrier && item->carriage == CARRIED_NOT && !store_repeat(expansion, item, err))
            return false;
    return true;
}

static void expansion_free(struct expansion *expansion) {
    decoder_release(&expansion->compact.decoder);
    decoder_release(&expansion->originals.decoder);
    edits_clear(&expansion->table);
    edits_writer_release(&expansion->writer);
}

bool compact_expand(const struct compact_sources *sources, const char *path, struct error *err) {
    AUTO(expansion_free)
    struct expansion expansion = {sources, .table = edits_none, .room = sources->most_bytes};
    const struct edits *table = &expansion.table;
    if (!open_part(sources->compact, &compact_format, &expansion.compact, err) ||
        (sources->originals >= 0 &&
         !open_part(sources->originals, &originals_format, &expansion.originals, err)) ||
        !read_table(&expansion.compact.reader, &expansion.table, err) ||
        !edits_writer_open(path, &expansion.writer, err))
        return false;
    AUTO_FREE struct carried *plan = compact_plan(table);
    return expand_side(&expansion, plan, err) &&
           expand_side(&expansion, plan + table->change_count, err) &&
           edits_writer_finish_with(expansion.writer, table, err);
}
