#include "sandbox/held_files.h"

#include "base/memory.h"

#include <stdlib.h>

void held_list_add(struct held_list *list, struct held_file file) {
    list->files = memory_make_room(list->files, list->count, &list->capacity, sizeof file);
    list->files[list->count++] = file;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_identity(const struct held_file *a, const struct held_file *b) {
    return a->device != b->device ? compare(a->device, b->device) : compare(a->inode, b->inode);
}

static int best_figure_first(const void *left, const void *right) {
    const struct held_file *a = left;
    const struct held_file *b = right;
    if (by_identity(a, b) != 0)
        return by_identity(a, b);
    return a->is_exact != b->is_exact ? b->is_exact - a->is_exact : compare(b->bytes, a->bytes);
}

static uint64_t estimate(uint64_t exact, uint64_t mapped, uint64_t growth) {
    return LARGER(exact, SMALLER(exact + mapped, growth));
}

struct held_bytes held_list_total(struct held_list *list, struct held_bytes growth) {
    struct held_bytes exact = {0};
    struct held_bytes mapped = {0};
    if (list->count > 0)
        qsort(list->files, list->count, sizeof *list->files, best_figure_first);
    for (size_t i = 0; i < list->count; i++) {
        const struct held_file *file = &list->files[i];
        struct held_bytes *sum = file->is_exact ? &exact : &mapped;
        if (i == 0 || by_identity(file - 1, file) != 0)
            *(file->in_memory ? &sum->memory : &sum->disk) += file->bytes;
    }
    free(list->files);
    *list = (struct held_list){0};
    return (struct held_bytes){estimate(exact.memory, mapped.memory, growth.memory),
                               estimate(exact.disk, mapped.disk, growth.disk)};
}
