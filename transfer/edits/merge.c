#include "transfer/edits/merge.h"

#include "transfer/git_library.h"

static bool is_text(const struct buffer *text) {
    return !memchr(buffer_text(text), '\0', text->size);
}

static git_merge_file_input input_from(const struct buffer *text) {
    return (git_merge_file_input){
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = buffer_text(text), .size = text->size};
}

enum merge_outcome merge_text(const struct buffer *base, const struct buffer *yours,
                              const struct buffer *agents, struct buffer *out) {
    if (!is_text(base) || !is_text(yours) || !is_text(agents))
        return MERGE_NOT_TEXT;
    git_library_start();

    const git_merge_file_input inputs[] = {input_from(base), input_from(yours), input_from(agents)};
    const git_merge_file_options options = {
        .version = GIT_MERGE_FILE_OPTIONS_VERSION, .our_label = "yours", .their_label = "agent"};
    git_merge_file_result merged = {0};
    if (git_merge_file(&merged, &inputs[0], &inputs[1], &inputs[2], &options) != 0)
        return MERGE_NOT_TEXT;
    if (merged.len > 0)
        buffer_add(out, merged.ptr, merged.len);
    enum merge_outcome outcome = merged.automergeable ? MERGE_CLEAN : MERGE_MARKED;
    git_merge_file_result_free(&merged);
    return outcome;
}
