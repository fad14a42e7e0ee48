#include "transfer/workspace/overflow.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

size_t overflow_new_folder_length(const struct catalog *catalog, const char *path, size_t least) {
    for (const char *slash = strchr(path + least, '/'); slash; slash = strchr(slash + 1, '/')) {
        const struct record *folder = catalog_find(catalog, path, (size_t)(slash - path));
        if (!folder || folder->withheld || folder->kind != FILE_FOLDER)
            return (size_t)(slash - path);
    }
    return strlen(path);
}

/* The new folder that a path lies in, or else its parent. */
static struct span home_of(const struct catalog *catalog, const char *path) {
    size_t name_at = (size_t)(path_name(path) - path);
    size_t parent_length = name_at > 0 ? name_at - 1 : 0;
    return (struct span){path,
                         SMALLER(overflow_new_folder_length(catalog, path, 0), parent_length)};
}

static int compare_homes(const void *left, const void *right) {
    const struct span *a = left;
    const struct span *b = right;
    return a->size == b->size ? memcmp(a->data, b->data, a->size) : a->size < b->size ? -1 : 1;
}

char *overflow_find_folder(const struct catalog *catalog, const struct scan *scan) {
    AUTO_FREE struct span *homes = memory_resize(NULL, scan->count, sizeof *homes);
    size_t count = 0;
    for (size_t i = 0; i < scan->count; i++)
        if (scan->findings[i].known == 0)
            homes[count++] = home_of(catalog, scan->findings[i].path);
    qsort(homes, count, sizeof *homes, compare_homes);

    struct span largest = {"", 0};
    size_t most = count / 8;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_homes(&homes[start], &homes[end]) == 0)
            end++;
        if (end - start > most) {
            most = end - start;
            largest = homes[start];
        }
    }
    return text_copy_part(largest.data, largest.size);
}
