#include "base/spelling.h"

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST = 40 };

/* How many letters must be added, dropped, replaced or swapped with the next. */
static size_t distance(const char *a, const char *b) {
    size_t rows = SMALLER(strlen(a), LONGEST);
    size_t columns = SMALLER(strlen(b), LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1] = {0};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = SMALLER(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = SMALLER(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = SMALLER(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *spelling_nearest(const char *typed, const struct string_list *known) {
    AUTO_FREE char *lower = text_lower(text_copy(typed));
    const char *nearest = NULL;
    size_t least = strlen(lower) > 4 ? 3 : 2;
    for (size_t i = 0; i < known->count; i++) {
        size_t slips = distance(lower, known->items[i]);
        if (strlen(lower) > 2 && text_starts_with(known->items[i], lower))
            slips = SMALLER(slips, 1);
        if (slips < least) {
            least = slips;
            nearest = known->items[i];
        }
    }
    return nearest;
}
