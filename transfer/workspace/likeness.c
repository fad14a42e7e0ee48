#include "transfer/workspace/likeness.h"

#include "base/memory.h"

#include <xxhash.h>

struct piece {
    uint64_t hash;
    uint32_t source;
    uint32_t size;
    /* In the first piece with a hash: the last comparison that met it, or KEPT. */
    uint32_t met;
};

#define KEPT UINT32_MAX

/* Pieces end where the content says so, and therefore line up again after an insertion. */
static struct piece take_piece(struct span *left) {
    enum { LEAST = 8, MOST = 128 };
    size_t size = 0;
    while (size < left->size && size < MOST) {
        char byte = left->data[size++];
        if (byte == '\n' || (size >= LEAST && (byte == ',' || byte == ';' || byte == '\0')))
            break;
    }
    size_t text = size;
    while (text > 0 && (left->data[text - 1] == '\n' || left->data[text - 1] == '\r'))
        text--;
    struct piece piece = {.hash = XXH3_64bits(left->data, text), .size = (uint32_t)text};
    *left = (struct span){left->data + size, left->size - size};
    return piece;
}

static int compare_pieces(const void *left, const void *right) {
    const struct piece *a = left;
    const struct piece *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static void sort_pieces(struct likeness *likeness, size_t first) {
    if (likeness->piece_count > first)
        qsort(likeness->pieces + first, likeness->piece_count - first, sizeof(struct piece),
              compare_pieces);
}

void likeness_add_source(struct likeness *likeness, struct span bytes) {
    size_t first = likeness->piece_count;
    while (bytes.size > 0) {
        likeness->pieces = memory_make_room(likeness->pieces, likeness->piece_count,
                                            &likeness->piece_capacity, sizeof(struct piece));
        likeness->pieces[likeness->piece_count++] = take_piece(&bytes);
    }
    sort_pieces(likeness, first);

    size_t end = first;
    uint32_t total = 0;
    for (size_t i = first; i < likeness->piece_count; i++) {
        struct piece piece = likeness->pieces[i];
        if (piece.size == 0 || (end > first && likeness->pieces[end - 1].hash == piece.hash))
            continue;
        piece.source = (uint32_t)likeness->source_count;
        likeness->pieces[end++] = piece;
        total += piece.size;
    }
    likeness->piece_count = end;
    likeness->sources = memory_make_room(likeness->sources, likeness->source_count,
                                         &likeness->source_capacity, sizeof *likeness->sources);
    likeness->sources[likeness->source_count++] = (struct likeness_source){total, total, 0};
}

static size_t first_not_below(const struct likeness *likeness, uint64_t hash) {
    size_t low = 0;
    for (size_t high = likeness->piece_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (likeness->pieces[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void meet(struct likeness *likeness, uint64_t hash, uint32_t mark) {
    size_t at = first_not_below(likeness, hash);
    struct piece *pieces = likeness->pieces;
    if (at == likeness->piece_count || pieces[at].hash != hash || pieces[at].met >= mark)
        return;
    pieces[at].met = mark;
    for (; at < likeness->piece_count && pieces[at].hash == hash; at++) {
        struct likeness_source *source = &likeness->sources[pieces[at].source];
        if (source->shared == 0)
            likeness->matches[likeness->match_count++] = pieces[at].source;
        source->shared += pieces[at].size;
        source->lost -= mark == KEPT ? pieces[at].size : 0;
    }
}

static void meet_all(struct likeness *likeness, struct span bytes, uint32_t mark) {
    if (!likeness->matches) {
        likeness->matches = memory_resize(NULL, likeness->source_count + 1, sizeof(uint32_t));
        sort_pieces(likeness, 0);
    }
    while (likeness->match_count > 0)
        likeness->sources[likeness->matches[--likeness->match_count]].shared = 0;
    while (bytes.size > 0)
        meet(likeness, take_piece(&bytes).hash, mark);
}

void likeness_compare(struct likeness *likeness, struct span bytes) {
    meet_all(likeness, bytes, ++likeness->comparison);
}

void likeness_keep(struct likeness *likeness, struct span bytes) {
    meet_all(likeness, bytes, KEPT);
}

void likeness_free(struct likeness *likeness) {
    free(likeness->sources);
    free(likeness->matches);
    free(likeness->pieces);
}
