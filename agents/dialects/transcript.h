/* agents/dialects/transcript.h: what an agent says and does, in one form for every dialect.
 * Parsers report to it. It redacts, bounds and passes on events. Any text may be NULL. */
#pragma once

#include "agents/dialects/excerpt.h"
#include "base/json.h"
#include "base/redactor.h"
#include "policy/share.h"
#include "policy/usage.h"

enum verdict { VERDICT_NONE, VERDICT_SUCCEEDED, VERDICT_FAILED };
enum tool_state { TOOL_STARTED, TOOL_DONE, TOOL_FAILED, TOOL_DENIED };

typedef void event_listener(void *context, const char *type, json_t *data);

struct transcript {
    event_listener *emit;
    void *context;
    /* As the agent sees it. Paths in events are relative to it. */
    const char *project;
    struct redactor redactor;
    /* The latest message, which is the answer unless the result names another. */
    struct excerpt message;
    bool in_message;
    bool in_line;
    /* Each call's latest event, by id. */
    json_t *tools;
    /* Whether tools' output and the model's thoughts are passed on, and how much has been. */
    bool verbose;
    size_t output_bytes;
    size_t thought_bytes;
    struct redactor thought_redactor;
    /* The id of the message that is coming in pieces, or NULL. */
    char *streaming;
    /* As agents/dialects/plan.h has it, and its entries as they were last passed on. */
    json_t *plan;
    json_t *plan_shown;
    /* For dialect_dialogue. */
    struct dialogue *dialogue;

    /* It has said or done something. */
    bool active;
    enum verdict verdict;
    /* Commands and subagents that go on after a result, and may lead to another. */
    size_t background_tasks;
    /* How many of them an interrupted turn left behind. Those are not waited for. */
    size_t inherited_tasks;
    char *failure;
    char *session;
    char *model;
    struct usage usage;
};

/* It borrows what it is given. */
struct transcript transcript_start(const struct string_list *secrets, const char *project,
                                   event_listener *emit, void *context);
/* For the next turn of the same process, whose session, plan and background work go on. */
void transcript_restart(struct transcript *transcript, event_listener *emit, void *context);
/* Sends what was held back, and returns the answer. */
char *transcript_finish(struct transcript *transcript);
void transcript_free(struct transcript *transcript);

/* The next piece of a message. */
void transcript_bytes(struct transcript *transcript, const char *bytes, size_t size);
void transcript_text(struct transcript *transcript, const char *text);
void transcript_end_message(struct transcript *transcript);
/* A whole message. */
void transcript_message(struct transcript *transcript, const char *text);
/* For a CLI that may give a message in pieces, and then gives it whole. */
void transcript_stream(struct transcript *transcript, const char *id, const char *piece);
void transcript_streamed_message(struct transcript *transcript, const char *id, const char *text);

/* The next piece of the model's reasoning. */
void transcript_thought(struct transcript *transcript, const char *piece);

struct tool_call {
    const char *id;
    /* These two may be left out once the call has been reported. */
    const char *name;
    const json_t *input;
    /* What the CLI gives as its result, in any shape. It is looked at once the call has ended. */
    const json_t *output;
    /* Where the CLI names one, as agents/dialects/tool_kind.h has them. */
    const char *kind;
};
void transcript_tool(struct transcript *transcript, struct tool_call call, enum tool_state state);

/* The one argument that says most about a call, or NULL. */
const char *transcript_main_argument(const json_t *input);

/* The whole to-do list. One that a tool keeps is found by transcript_tool. */
void transcript_plan(struct transcript *transcript, const json_t *entries);
/* The agent has taken a steering message. */
void transcript_input(struct transcript *transcript, const char *text);
/* A JSON string of the text's first `size` bytes or so, redacted. NULL gives an empty one. */
json_t *transcript_safe(const struct transcript *transcript, const char *text, size_t size);

/* A whole sentence for the peer, from the host and not from the agent. */
void transcript_notice(struct transcript *transcript, const char *format, ...) PRINTF_LIKE(2);

/* Each ignores what is not fit to be a session's id or a model's name. */
void transcript_session(struct transcript *transcript, const char *id);
void transcript_model(struct transcript *transcript, const char *model);

/* What a CLI calls each kind of usage. NULL is for a kind that it does not report. */
struct usage_names {
    const char *input;
    const char *cache_read;
    const char *cache_write;
    const char *output;
    /* Its input takes the cache in. */
    bool input_is_total;
};
void transcript_usage(struct transcript *transcript, const json_t *usage, struct usage_names names);

/* How many background tasks are running now. */
void transcript_count_tasks(struct transcript *transcript, size_t count);
static inline bool transcript_awaits_tasks(const struct transcript *transcript) {
    return transcript->background_tasks > transcript->inherited_tasks;
}

/* A NULL answer is the latest message. */
void transcript_succeed(struct transcript *transcript, const char *answer);
void transcript_fail(struct transcript *transcript, const char *reason);
