#include "base/asset.h"

#include "base/text.h"

const struct asset *asset_find(const struct asset *table, const char *name) {
    for (; table->name; table++)
        if (text_equal(table->name, name))
            return table;
    return NULL;
}
