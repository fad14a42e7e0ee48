#include "transfer/tree/fingerprint.h"

/* For a state on the stack. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static struct fingerprint from_hash(XXH128_hash_t hash) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, hash);
    struct fingerprint fingerprint;
    memcpy(fingerprint.bytes, canonical.digest, sizeof fingerprint.bytes);
    return fingerprint;
}

struct fingerprint fingerprint_of(const void *bytes, size_t size) {
    return from_hash(XXH3_128bits(bytes, size));
}

bool fingerprint_stream(const struct reader *from, const struct writer *copy,
                        struct fingerprint *out, struct error *err) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    char block[64 * 1024];
    for (size_t got = 1; got > 0;) {
        if (!reader_read(from, block, sizeof block, &got, err) ||
            (copy && !writer_write(copy, block, got, err)))
            return false;
        XXH3_128bits_update(&state, block, got);
    }
    *out = from_hash(XXH3_128bits_digest(&state));
    return true;
}

bool fingerprint_equal(struct fingerprint a, struct fingerprint b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

bool stamp_equal(const struct file_stamp *a, const struct file_stamp *b) {
    return a->ctime_ns == b->ctime_ns && a->mtime_ns == b->mtime_ns && a->inode == b->inode &&
           a->size == b->size && a->mode == b->mode && a->kind == b->kind;
}

bool stamp_is_executable(const struct file_stamp *stamp) {
    return stamp->kind == FILE_REGULAR && (stamp->mode & 0100) != 0;
}
