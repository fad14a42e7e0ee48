#include "agents/install/version.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 3 };

static const char digits[] = "0123456789";

static bool read_at(const char *text, unsigned long parts[PARTS]) {
    for (int i = 0; i < PARTS; i++) {
        size_t length = strspn(text, digits);
        if (length == 0 || (i + 1 < PARTS && text[length] != '.'))
            return false;
        parts[i] = strtoul(text, NULL, 10);
        text += length + 1;
    }
    return true;
}

static bool find(const char *text, unsigned long parts[PARTS]) {
    for (text = strpbrk(text, digits); text; text = strpbrk(text + strspn(text, digits), digits))
        if (read_at(text, parts))
            return true;
    return false;
}

bool version_is_at_least(const char *printed, const char *least) {
    unsigned long has[PARTS];
    unsigned long needs[PARTS];
    if (!find(printed, has) || !find(least, needs))
        return false;
    for (int i = 0; i < PARTS; i++)
        if (has[i] != needs[i])
            return has[i] > needs[i];
    return true;
}
