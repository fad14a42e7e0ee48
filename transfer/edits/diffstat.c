#include "transfer/edits/diffstat.h"

#include "transfer/edits/patch.h"

bool diffstat_add(const struct edits *edits, const struct edit *edit, struct diffstat *sum,
                  struct error *err) {
    AUTO_BUFFER struct buffer hunks = {0};
    bool as_text = false;
    if (!patch_hunks_of(edits, edit, &hunks, &as_text, err))
        return false;
    sum->files++;
    sum->binary += !as_text;
    for (const char *end = buffer_text(&hunks); (end = strchr(end, '\n')); end++) {
        sum->added += end[1] == '+';
        sum->removed += end[1] == '-';
    }
    return true;
}

bool diffstat_total(const struct edits *edits, struct diffstat *out, struct error *err) {
    *out = (struct diffstat){0};
    for (size_t i = 0; i < edits->change_count; i++)
        if (!diffstat_add(edits, &edits->changes[i], out, err))
            return false;
    return true;
}
