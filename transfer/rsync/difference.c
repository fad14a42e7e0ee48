#include "transfer/rsync/difference.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "transfer/rsync/frames.h"

#include <librsync.h>

enum { INPUT_BYTES = 64 * 1024 };

/* A job of librsync's, whose output is read as it takes its input. */
struct filter {
    rs_job_t *job;
    const struct reader *from;
    char *block;
    rs_buffers_t buffers;
    bool done;
};

static void say_nothing(rs_loglevel level, const char *message) {
    (void)level, (void)message;
}

static void silence_library(void) {
    rs_trace_to(say_nothing);
}

static struct filter filter_new(rs_job_t *job, const struct reader *from) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_library);
    return (struct filter){job, from, .block = memory_resize(NULL, INPUT_BYTES, 1)};
}

static void filter_free(struct filter *filter) {
    rs_job_free(filter->job);
    free(filter->block);
}

static bool refill(struct filter *filter, struct error *err) {
    rs_buffers_t *buffers = &filter->buffers;
    if (buffers->avail_in > 0 || buffers->eof_in)
        return true;
    buffers->next_in = filter->block;
    if (!reader_read(filter->from, filter->block, INPUT_BYTES, &buffers->avail_in, err))
        return false;
    buffers->eof_in = buffers->avail_in == 0;
    return true;
}

static bool does_not_fit(rs_result result, struct error *err) {
    return error_set(err, ERROR_DELTA_MISMATCH,
                     "a file can't be rebuilt from its difference (%s); send it whole",
                     rs_strerror(result));
}

static bool read_filtered(void *context, void *bytes, size_t capacity, size_t *got,
                          struct error *err) {
    struct filter *filter = context;
    rs_buffers_t *buffers = &filter->buffers;
    buffers->next_out = bytes;
    buffers->avail_out = capacity;
    while (!filter->done && buffers->avail_out == capacity) {
        if (!refill(filter, err))
            return false;
        rs_result result = rs_job_iter(filter->job, buffers);
        if (result == RS_BLOCKED && buffers->eof_in && buffers->avail_out == capacity)
            result = RS_INPUT_ENDED;
        if (result != RS_DONE && result != RS_BLOCKED)
            return does_not_fit(result, err);
        filter->done = result == RS_DONE;
    }
    *got = capacity - buffers->avail_out;
    return *got > 0 || (refill(filter, err) && (buffers->eof_in || does_not_fit(RS_CORRUPT, err)));
}

static bool run_job(rs_job_t *job, const struct reader *from, const struct writer *to,
                    struct error *err) {
    AUTO(filter_free) struct filter filter = filter_new(job, from);
    return stream_copy(&(struct reader){read_filtered, &filter}, to, err);
}

static bool run_job_in_frames(rs_job_t *job, const struct reader *from, const struct writer *to,
                              struct error *err) {
    struct writer framed = frames_writer(to);
    return run_job(job, from, &framed, err) && frames_finish(to, err);
}

/* A signature that has to cross the link gets the shortest safe sums, and blocks of twice the usual
 * size: it is all sent, while a changed block is compressed. */
static rs_job_t *start_signing(uint64_t size, bool is_sent) {
    rs_magic_number magic = RS_RK_BLAKE2_SIG_MAGIC;
    size_t block = 0;
    size_t sum = is_sent ? (size_t)-1 : 0;
    rs_sig_args((rs_long_t)size, &magic, &block, &sum);
    return rs_sig_begin(is_sent ? 2 * block : block, sum, magic);
}

bool signature_write(struct slice old, const struct writer *to, struct error *err) {
    struct reader from = slice_reader(&old);
    return run_job_in_frames(start_signing(old.size, true), &from, to, err);
}

bool difference_write(struct span signature, const struct reader *new_bytes,
                      const struct writer *to, struct error *err) {
    rs_signature_t *sums = NULL;
    struct reader from = reader_from_span(&signature);
    bool written = run_job(rs_loadsig_begin(&sums), &from, to, err) &&
                   (rs_build_hash_table(sums) == RS_DONE || does_not_fit(RS_MEM_ERROR, err)) &&
                   run_job_in_frames(rs_delta_begin(sums), new_bytes, to, err);
    rs_free_sumset(sums);
    return written;
}

bool difference_write_between(struct slice old, struct slice new_bytes, const struct writer *to,
                              struct error *err) {
    AUTO_BUFFER struct buffer signature = {0};
    struct writer keep = writer_to_buffer(&signature);
    struct reader old_reader = slice_reader(&old);
    struct reader new_reader = slice_reader(&new_bytes);
    return run_job(start_signing(old.size, false), &old_reader, &keep, err) &&
           difference_write((struct span){signature.data, signature.size}, &new_reader, to, err);
}

struct rebuilder {
    struct slice old;
    struct frames frames;
    struct reader unframed;
    struct filter filter;
};

static rs_result copy_old(void *context, rs_long_t position, size_t *size, void **bytes) {
    const struct slice *old = context;
    uint64_t at = (uint64_t)position;
    size_t got = 0;
    if (at > old->size || *size > old->size - at)
        return RS_CORRUPT;
    return os_read_at(old->fd, *bytes, *size, old->offset + at, &got) && got == *size ? RS_DONE
                                                                                      : RS_IO_ERROR;
}

struct rebuilder *rebuilder_new(struct slice old, const struct reader *difference) {
    struct rebuilder *rebuilder = memory_alloc(sizeof *rebuilder);
    rebuilder->old = old;
    rebuilder->frames.from = difference;
    rebuilder->unframed = frames_reader(&rebuilder->frames);
    rebuilder->filter = filter_new(rs_patch_begin(copy_old, &rebuilder->old), &rebuilder->unframed);
    return rebuilder;
}

void rebuilder_release(struct rebuilder **owner) {
    AUTO_FREE struct rebuilder *rebuilder = STEAL(*owner);
    if (rebuilder)
        filter_free(&rebuilder->filter);
}

struct reader rebuilder_reader(struct rebuilder *rebuilder) {
    return (struct reader){read_filtered, &rebuilder->filter};
}
