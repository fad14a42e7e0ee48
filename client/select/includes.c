#include "client/select/includes.h"

#include "base/file_system.h"
#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/ignore.h"

#include <stdatomic.h>
#include <xxhash.h>

#define WILDCARDS "*?["

struct include {
    char *text;
    /* NULL for a plain path: ".env" does not let every folder's .env through. */
    struct ignore *pattern;
    atomic_bool matched;
};

struct includes {
    size_t count;
    struct include items[];
};

struct includes *includes_new(const char *root, const struct string_list *typed) {
    struct includes *includes =
        memory_alloc(sizeof *includes + typed->count * sizeof(struct include));
    includes->count = typed->count;
    for (size_t i = 0; i < typed->count; i++) {
        AUTO_FREE char *given = path_with_slashes(typed->items[i]);
        char *text = text_copy(entry_path_is_within(given, root) ? given + strlen(root) : given);
        if (*text == '/')
            memmove(text, text + 1, strlen(text));
        entry_path_tidy(text);
        includes->items[i].text = text;
        if (strpbrk(text, WILDCARDS))
            includes->items[i].pattern = ignore_parse(NULL, "", text, strlen(text));
    }
    return includes;
}

void includes_free(struct includes *includes) {
    for (size_t i = 0; i < includes->count; i++) {
        free(includes->items[i].text);
        ignore_release(&includes->items[i].pattern);
    }
    free(includes);
}

bool includes_match(struct includes *includes, const char *path, bool is_folder) {
    bool matched = false;
    for (size_t i = 0; i < includes->count; i++) {
        struct include *include = &includes->items[i];
        if (text_equal(include->text, path) || ignore_matches(include->pattern, path, is_folder))
            include->matched = matched = true;
    }
    return matched;
}

bool includes_lead_into(const struct includes *includes, const char *folder) {
    for (size_t i = 0; i < includes->count; i++) {
        const char *text = includes->items[i].text;
        size_t plain = strcspn(text, WILDCARDS);
        if (entry_path_is_within(text, folder) ||
            (strchr(text + plain, '/') && strncmp(text, folder, plain) == 0))
            return true;
    }
    return false;
}

void includes_list_unmatched(const struct includes *includes, struct string_list *out) {
    for (size_t i = 0; i < includes->count; i++)
        if (!includes->items[i].matched)
            string_list_add(out, includes->items[i].text);
}

uint64_t includes_digest(const struct includes *includes) {
    uint64_t digest = 0;
    for (size_t i = 0; i < includes->count; i++) {
        const char *text = includes->items[i].text;
        digest = XXH3_64bits_withSeed(text, strlen(text), digest);
    }
    return digest;
}
