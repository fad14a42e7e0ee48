/* In every live protocol, whatever an agent prints: no secret gets into an event or a question,
 * all that is sent back is lines of JSON, and a steering message is taken once or given back. */
#include "agents/dialects/agent_output.h"
#include "agents/live/protocols.h"
#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char secret[] = "made-up-secret";

static void check_safe(const json_t *data) {
    AUTO_FREE char *text = json_to_text(data);
    if (strstr(text, secret))
        abort();
}

static void check_event(void *taken, const char *type, json_t *data) {
    check_safe(data);
    *(size_t *)taken += text_equal(type, "input");
}

static void check_sent(struct buffer *sent) {
    for (const char *line = buffer_text(sent); *line; line += strcspn(line, "\n") + 1) {
        AUTO_BUFFER struct buffer copy = {0};
        buffer_add(&copy, line, strcspn(line, "\n"));
        AUTO_JSON json_t *message = json_parse_pruned(&copy);
        if (!json_is_object(message))
            abort();
    }
    buffer_free(sent);
}

static json_t *text_blocks(void) {
    return json_pack("[{ss ss}]", "type", "text", "text", "Go on");
}

/* Between an agent's lines, "!s" steers, "!i" interrupts and "!a" answers. */
static size_t act(struct dialogue *dialogue, char action) {
    AUTO_JSON json_t *texts = json_pack("[s]", "Allow");
    if (action == 's')
        dialogue_steer(dialogue, text_blocks(), "Go on");
    else if (action == 'i')
        dialogue_interrupt(dialogue);
    else if (dialogue_question(dialogue))
        dialogue_answer(dialogue, action == 'a' ? texts : NULL);
    return action == 's';
}

static void converse(const struct protocol *protocol, const char *bytes, size_t size) {
    AUTO_STRINGS struct string_list secrets = {0};
    secrets_add(&secrets, secret);
    size_t said = 0;
    size_t taken = 0;
    struct output output = output_start(
        &dialect_dialogue, transcript_start(&secrets, "/project", check_event, &taken));
    output.transcript.verbose = true;
    const struct dialogue_spec spec = {protocol, .model = "m", .peer_may_permit = true};
    struct dialogue *dialogue = dialogue_new(&spec, &output.transcript);
    dialogue_prompt(dialogue, text_blocks());
    for (size_t at = 0, length = 0; at < size; at += length) {
        const char *end = memchr(bytes + at, '\n', size - at);
        length = end ? (size_t)(end - bytes) + 1 - at : size - at;
        if (length > 1 && bytes[at] == '!')
            said += act(dialogue, bytes[at + 1]);
        else
            output_read(&output, bytes + at, length);
        if (dialogue_question(dialogue))
            check_safe(dialogue_question(dialogue));
        check_sent(&dialogue->outgoing);
    }
    AUTO_STRINGS struct string_list undelivered = {0};
    dialogue_list_undelivered(dialogue, &undelivered);
    if (taken + undelivered.count != said)
        abort();
    dialogue_free(dialogue);
    output_free(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; protocols[i]; i++)
        converse(protocols[i], (const char *)data, size);
    return 0;
}
