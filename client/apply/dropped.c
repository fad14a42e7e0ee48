#include "client/apply/dropped.h"

#include "base/text.h"

/* Of more edits than a prompt would name, only the top folders are noted. */
enum { CROWD = 50, NOTED_MOST = 200 };

static char *name_of(const struct edits *edits, size_t index) {
    const char *path = edits->changes[index].path;
    const char *slash = edits->change_count > CROWD ? strchr(path, '/') : NULL;
    return slash ? text_copy_part(path, (size_t)(slash + 1 - path)) : text_copy(path);
}

void dropped_add(struct client_conversation *conversation, const struct edits *edits) {
    struct string_list *noted = &conversation->discarded;
    conversation->last->has_dropped = true;
    for (size_t i = 0;
         conversation->has_agent && i < edits->change_count && noted->count < NOTED_MOST; i++) {
        AUTO_FREE char *name = name_of(edits, i);
        string_list_add_new(noted, name);
    }
}

void dropped_remove(struct client_conversation *conversation, const struct edits *edits) {
    /* A turn that is going on has told the agent already, and counts on the list's order. */
    if (conversation->last->state == RUN_RUNNING)
        return;
    AUTO_STRINGS struct string_list noted = conversation->discarded;
    conversation->discarded = (struct string_list){0};
    for (size_t i = 0; i < noted.count; i++) {
        AUTO_FREE char *folder = text_copy_part(noted.items[i], strcspn(noted.items[i], "/"));
        struct edit_range below = edits_below(edits, folder);
        if (text_ends_with(noted.items[i], "/")
                ? below.first == below.end || edits->change_count <= CROWD
                : !edits_lookup(edits, noted.items[i]))
            string_list_add(&conversation->discarded, noted.items[i]);
    }
}
