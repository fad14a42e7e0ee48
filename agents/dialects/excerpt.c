#include "agents/dialects/excerpt.h"

#include "base/utf8.h"

#include <inttypes.h>

static void cut_middle(struct excerpt *excerpt) {
    struct buffer *kept = &excerpt->kept;
    size_t wanted = excerpt->head_size + excerpt->tail_size;
    if (kept->size <= wanted)
        return;
    memmove(kept->data + excerpt->head_size, kept->data + kept->size - excerpt->tail_size,
            excerpt->tail_size);
    excerpt->left_out += kept->size - wanted;
    buffer_resize(kept, wanted);
}

void excerpt_add(struct excerpt *excerpt, const char *bytes, size_t size) {
    buffer_add(&excerpt->kept, bytes, size);
    /* Only once a whole tail is spare, so that each byte is moved once. */
    if (excerpt->kept.size > excerpt->head_size + 2 * excerpt->tail_size)
        cut_middle(excerpt);
}

char *excerpt_take(struct excerpt *excerpt) {
    cut_middle(excerpt);
    const char *kept = buffer_text(&excerpt->kept);
    size_t size = excerpt->kept.size;
    struct buffer text = {0};
    size_t rest = 0;
    if (excerpt->left_out > 0) {
        size_t head = utf8_whole_size(kept, excerpt->head_size);
        for (rest = excerpt->head_size; rest < size && (kept[rest] & 0xc0) == 0x80;)
            rest++;
        utf8_add_repaired(&text, kept, head);
        if (head > 0 && rest < size)
            buffer_format(&text, "\n[%" PRIu64 " bytes left out]\n",
                          excerpt->left_out + rest - head);
        else
            buffer_add_text(&text, "...");
    }
    utf8_add_repaired(&text, kept + rest, size - rest);
    buffer_free(&excerpt->kept);
    excerpt->left_out = 0;
    return buffer_take(&text);
}

char *excerpt_of(const char *text, size_t head_size, size_t tail_size) {
    struct excerpt excerpt = {.head_size = head_size, .tail_size = tail_size};
    excerpt_add(&excerpt, text, strlen(text));
    return excerpt_take(&excerpt);
}
