/* Whatever line an editor sends, it is a message with a method or a reply, or it gets a failure
 * that can be written; and each block of its prompt is read or refused. */
#include "agents/live/rpc_message.h"
#include "cli/peer/acp/block.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool is_sound = false;
    AUTO_JSON json_t *cut = rpc_message_read((const char *)data, size, true, &is_sound);
    if (is_sound || !json_object_get(cut, "error"))
        abort();
    AUTO_JSON json_t *message = rpc_message_read((const char *)data, size, false, &is_sound);
    AUTO_FREE char *line = json_to_text(message);
    AUTO_JSON json_t *again = json_parse(line, strlen(line));
    if (strchr(line, '\n') ||
        (!is_sound && !(json_object_get(again, "error") && json_object_get(again, "id"))))
        abort();
    const json_t *blocks = json_object_get(json_object_get(message, "params"), "prompt");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        AUTO_BLOCK struct block block = {0};
        struct error err;
        if (block_read(json_array_get(blocks, i), &block, &err) &&
            (!block.path != !block.raw_path || (block.kind >= BLOCK_LINK && !block.uri)))
            abort();
    }
    return 0;
}
