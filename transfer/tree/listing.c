#include "transfer/tree/listing.h"

#include "base/memory.h"
#include "base/text.h"

void listing_add(struct listing *listing, const char *path, const struct file_stamp *stamp) {
    struct listed_file file = {.path = text_copy(path), .stamp = *stamp};
    LOCK_SCOPE(&listing->lock);
    listing->files =
        memory_make_room(listing->files, listing->count, &listing->capacity, sizeof file);
    listing->files[listing->count++] = file;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const struct listed_file *)a)->path, ((const struct listed_file *)b)->path);
}

void listing_sort(struct listing *listing) {
    if (listing->count > 1)
        qsort(listing->files, listing->count, sizeof *listing->files, compare_paths);
}

void listing_free(struct listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        free(listing->files[i].path);
    free(STEAL(listing->files));
    listing->count = listing->capacity = 0;
}
