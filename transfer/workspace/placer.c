#include "transfer/workspace/placer.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/thread_pool.h"
#include "transfer/workspace/place.h"

#include <stdatomic.h>

/* Large, so that two threads seldom meet in one folder, where the kernel makes them take turns. */
enum { BATCH_FILES = 128, BATCH_BYTES = 8 * 1024 * 1024 };

/* A copy of all that a thread needs, since the catalog moves as it grows. */
struct batch {
    struct batch *next;
    size_t count;
    uint64_t bytes;
    size_t record_numbers[BATCH_FILES];
    struct placement files[BATCH_FILES];
};

struct placer {
    struct workspace *workspace;
    const struct dir *top;
    struct batch *filling;
    struct thread_pool pool;
    atomic_bool stopped;
    _Atomic uint64_t made_bytes, made_entries;

    /* Guards the rest. */
    pthread_mutex_t lock;
    pthread_cond_t work_came, work_ended;
    struct batch *waiting, **waiting_end, *made;
    size_t in_hand;
    struct error failure;
};

struct placer *placer_new(struct workspace *workspace, const struct dir *top) {
    struct placer *placer = memory_alloc(sizeof *placer);
    placer->workspace = workspace;
    placer->top = top;
    placer->waiting_end = &placer->waiting;
    pthread_mutex_init(&placer->lock, NULL);
    pthread_cond_init(&placer->work_came, NULL);
    pthread_cond_init(&placer->work_ended, NULL);
    return placer;
}

static void free_batches(struct batch *batch) {
    while (batch) {
        AUTO_FREE struct batch *done = batch;
        for (size_t i = 0; i < done->count; i++)
            free(done->files[i].path);
        batch = done->next;
    }
}

static void stop(struct placer *placer, const struct error *cause) {
    LOCK_SCOPE(&placer->lock);
    if (cause && !placer->stopped)
        placer->failure = *cause;
    placer->stopped = true;
    pthread_cond_broadcast(&placer->work_came);
}

void placer_release(struct placer **owner) {
    AUTO_FREE struct placer *placer = STEAL(*owner);
    if (!placer)
        return;
    stop(placer, NULL);
    thread_pool_join(&placer->pool);
    free_batches(placer->filling);
    free_batches(placer->waiting);
    free_batches(placer->made);
    pthread_cond_destroy(&placer->work_ended);
    pthread_cond_destroy(&placer->work_came);
    pthread_mutex_destroy(&placer->lock);
}

static struct batch *take_batch(struct placer *placer, bool wait) {
    LOCK_SCOPE(&placer->lock);
    while (wait && !placer->waiting && !placer->stopped)
        pthread_cond_wait(&placer->work_came, &placer->lock);
    struct batch *batch = placer->stopped ? NULL : placer->waiting;
    if (!batch)
        return NULL;
    placer->waiting = batch->next;
    if (!placer->waiting)
        placer->waiting_end = &placer->waiting;
    placer->in_hand++;
    return batch;
}

uint64_t placer_disk_bytes(uint64_t size) {
    enum { BLOCK_BYTES = 4096 };
    return (LARGER(size, 1) + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

struct disk_amount placer_made(const struct placer *placer) {
    return (struct disk_amount){placer->made_bytes, placer->made_entries};
}

static void count_made(struct placer *placer, uint64_t size) {
    placer->made_bytes += placer_disk_bytes(size);
    placer->made_entries++;
}

static void make_batch(struct placer *placer, struct batch *batch) {
    struct cursor *cursor = cursor_new(placer->top);
    struct error err;
    for (size_t i = 0; i < batch->count && !placer->stopped; i++) {
        if (!place_file(cursor, &batch->files[i], &err))
            stop(placer, &err);
        count_made(placer, batch->files[i].bytes.size);
    }
    cursor_release(&cursor);

    LOCK_SCOPE(&placer->lock);
    batch->next = placer->made;
    placer->made = batch;
    placer->in_hand--;
    pthread_cond_signal(&placer->work_ended);
}

static void *work(void *placer) {
    for (struct batch *batch = NULL; (batch = take_batch(placer, true));)
        make_batch(placer, batch);
    return NULL;
}

static bool hand_over(struct placer *placer, struct error *err) {
    if (!appender_flush(&placer->workspace->pack, err))
        return false;
    LOCK_SCOPE(&placer->lock);
    *placer->waiting_end = placer->filling;
    placer->waiting_end = &STEAL(placer->filling)->next;
    pthread_cond_signal(&placer->work_came);
    return true;
}

static bool take_stamps(struct placer *placer, bool wait, struct error *err) {
    LOCK_SCOPE(&placer->lock);
    while (wait && placer->in_hand > 0)
        pthread_cond_wait(&placer->work_ended, &placer->lock);
    if (placer->stopped) {
        *err = placer->failure;
        return false;
    }
    struct record *records = placer->workspace->catalog.records;
    for (const struct batch *batch = placer->made; batch; batch = batch->next)
        for (size_t i = 0; i < batch->count; i++)
            record_set_stamp(&records[batch->record_numbers[i]], &batch->files[i].stamp);
    free_batches(STEAL(placer->made));
    return true;
}

bool placer_add(struct placer *placer, struct cursor *cursor, const struct record *record,
                struct error *err) {
    const struct catalog *catalog = &placer->workspace->catalog;
    if (record->kind == FILE_FOLDER) {
        count_made(placer, 0);
        return place_folder(cursor, catalog_path(catalog, record), err);
    }
    if (!placer->filling)
        placer->filling = memory_alloc(sizeof *placer->filling);
    struct batch *batch = placer->filling;
    batch->record_numbers[batch->count] = (size_t)(record - catalog->records);
    batch->files[batch->count++] =
        (struct placement){.path = text_copy(catalog_path(catalog, record)),
                           .bytes = workspace_bytes_of(placer->workspace, record),
                           .stamp = {.kind = record->kind,
                                     .mode = record->executable ? 0755 : 0644,
                                     .mtime_ns = record->mtime_ns}};
    batch->bytes += record->size;
    if (batch->count < BATCH_FILES && batch->bytes < BATCH_BYTES)
        return true;
    if (placer->pool.count == 0)
        thread_pool_start(&placer->pool, 0, work, placer);
    return hand_over(placer, err) && take_stamps(placer, false, err);
}

bool placer_wait(struct placer *placer, struct error *err) {
    if (placer->filling && !hand_over(placer, err))
        return false;
    for (struct batch *batch = NULL; (batch = take_batch(placer, false));)
        make_batch(placer, batch);
    return take_stamps(placer, true, err);
}
