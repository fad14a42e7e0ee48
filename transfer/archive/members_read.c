#include "transfer/archive/members_read.h"

#include "transfer/archive/decoder.h"
#include "transfer/archive/tar_read.h"
#include "transfer/archive/zip_read.h"

/* A stream whose first bytes were looked at and are read again. */
struct peeked {
    char bytes[512];
    struct span head;
    const struct reader *rest;
};

static bool read_peeked(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct peeked *peeked = context;
    struct reader head = reader_from_span(&peeked->head);
    return reader_read(peeked->head.size > 0 ? &head : peeked->rest, bytes, capacity, got, err);
}

static bool read_spooled_zip(const struct reader *from, const char *folder,
                             const struct member_visitor *visitor, struct error *err) {
    AUTO_CLOSE int fd = os_open_scratch(folder);
    if (fd < 0)
        return error_system(err, "cannot store the zip");
    struct writer spool = writer_to_fd(&fd);
    return stream_copy(from, &spool, err) && zip_read(fd, visitor, err);
}

bool members_read(const struct reader *from, const char *spool_folder,
                  const struct member_visitor *visitor, struct error *err) {
    struct peeked peeked = {.rest = from};
    peeked.head.data = peeked.bytes;
    if (!reader_fill(from, peeked.bytes, sizeof peeked.bytes, &peeked.head.size, err))
        return false;
    if (peeked.head.size == 0)
        return error_set(err, ERROR_ARCHIVE_FORMAT,
                         "the project is empty, not even an empty archive; check the command that "
                         "made it");
    struct reader whole = {read_peeked, &peeked};

    /* Asked first, since a tar starts with a name, which can look like anything. */
    if (tar_is_marked(peeked.bytes))
        return tar_read(&whole, visitor, err);
    if (zip_is_marked(peeked.bytes))
        return read_spooled_zip(&whole, spool_folder, visitor, err);
    const struct codec *codec = codec_detect(peeked.bytes);
    if (!codec)
        return tar_read(&whole, visitor, err);
    AUTO_DECODER struct decoder *decoder = decoder_new(codec, &whole);
    struct reader decoded = decoder_reader(decoder);
    return tar_read(&decoded, visitor, err);
}
