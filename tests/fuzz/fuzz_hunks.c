/* The input is an old text, a new one and an edited hunk, parted by NULs. All hunks, split or not,
 * give the new text, and none gives the old. */
#include "base/text.h"
#include "client/apply/hunks.h"
#include "transfer/edits/patch_internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool gives(struct hunks *hunks, enum hunk_answer answer, const struct buffer *from,
                  const struct buffer *to) {
    AUTO_BUFFER struct buffer result = {0};
    for (size_t i = 0; i < hunks->count; i++)
        hunks->items[i].answer = answer;
    hunks_apply(hunks, buffer_text(from), &result);
    return text_equal(buffer_text(&result), buffer_text(to));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    AUTO_BUFFER struct buffer edited = {0};
    struct buffer *texts[] = {&before, &after, &edited};
    for (size_t at = 0, index = 0; at < size && index < 3; at++)
        if (data[at])
            buffer_add_byte(texts[index], (char)data[at]);
        else
            index++;

    AUTO_BUFFER struct buffer patch = {0};
    AUTO_HUNKS struct hunks hunks = {0};
    struct writer to = writer_to_buffer(&patch);
    struct error err;
    if (!patch_write_hunks(&before, &after, &to, &err))
        abort();
    hunks_read(buffer_text(&patch), &hunks);
    if (hunks.count > 0 && hunk_piece_count(hunks.items) > 1)
        hunks_split(&hunks, 0);
    if (!gives(&hunks, HUNK_TAKEN, &before, &after) || !gives(&hunks, HUNK_LEFT, &before, &before))
        abort();
    if (hunks.count > 0 && hunk_rewrite(hunks.items, buffer_text(&edited), &err))
        gives(&hunks, HUNK_TAKEN, &before, &after);
    return 0;
}
