#include "sandbox/process_tree/process_tree.h"

#include <stdlib.h>

void family_add(struct family *family, pid_t member) {
    if (family->count == family->capacity) {
        family->capacity = 2 * family->capacity + 16;
        pid_t *grown = realloc(family->members, family->capacity * sizeof *grown);
        if (!grown)
            abort();
        family->members = grown;
    }
    family->members[family->count++] = member;
}

void family_free(struct family *family) {
    free(family->members);
    *family = (struct family){0};
}
