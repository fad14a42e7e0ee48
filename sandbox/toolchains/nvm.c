/* Picks a Node as nvm does, which is a shell function and so can't be asked. */
#include "sandbox/toolchains/kinds_internal.h"

#include "base/file.h"
#include "base/text.h"

enum { MOST_ALIAS_STEPS = 8, MOST_ALIAS_BYTES = 256 };

/* An alias may name another, as "default" names "lts/jod" and that "v22.12.0". */
static char *follow_aliases(const char *folder) {
    char *name = text_copy("default");
    for (int step = 0; step < MOST_ALIAS_STEPS; step++) {
        AUTO_FREE char *path = text_format("%s/alias/%s", folder, name);
        AUTO_BUFFER struct buffer text = {0};
        struct error ignored;
        if (!file_read(path, MOST_ALIAS_BYTES, &text, &ignored) || text.size == 0)
            break;
        text_replace(&name, text_trim(text.data));
    }
    return name;
}

/* A number that orders "v22.12.0" after "v22.9.1". */
static uint64_t rank_of(const char *version) {
    uint64_t rank = 0;
    for (int part = 0; part < 3 && *version; part++) {
        char *end = NULL;
        rank = rank * 10000 + strtoul(version + 1, &end, 10);
        version = end;
    }
    return rank;
}

char *toolchain_nvm_default(const char *folder) {
    AUTO_FREE char *alias = follow_aliases(folder);
    AUTO_FREE char *wanted = text_format("v%s.", alias + (*alias == 'v'));
    AUTO_STRINGS struct string_list installed = {0};
    toolchain_match(folder, "versions/node/*", &installed);
    const char *best = NULL;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < installed.count; i++) {
        AUTO_FREE char *version = text_format("%s.", path_name(installed.items[i]));
        uint64_t rank = rank_of(version) + (text_starts_with(version, wanted) ? 1ULL << 63 : 0);
        if (rank > best_rank) {
            best = installed.items[i];
            best_rank = rank;
        }
    }
    return best ? path_join(best, "bin") : NULL;
}
