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
    /* Whether tools' output is passed on, and how much has been. */
    bool verbose;
    size_t output_bytes;

    /* It has said or done something. */
    bool active;
    enum verdict verdict;
    /* Commands and subagents that go on after a result, and may lead to another. */
    size_t background_tasks;
    char *failure;
    char *session;
    char *model;
    struct usage usage;
};

/* It borrows what it is given. */
struct transcript transcript_start(const struct string_list *secrets, const char *project,
                                   event_listener *emit, void *context);
/* Sends what was held back, and returns the answer. */
char *transcript_finish(struct transcript *transcript);
void transcript_free(struct transcript *transcript);

/* The next piece of a message. */
void transcript_bytes(struct transcript *transcript, const char *bytes, size_t size);
void transcript_text(struct transcript *transcript, const char *text);
void transcript_end_message(struct transcript *transcript);
/* A whole message. */
void transcript_message(struct transcript *transcript, const char *text);

struct tool_call {
    const char *id;
    /* These two may be left out once the call has been reported. */
    const char *name;
    const json_t *input;
    /* What the CLI gives as its result, in any shape. It is looked at once the call has ended. */
    const json_t *output;
};
void transcript_tool(struct transcript *transcript, struct tool_call call, enum tool_state state);

/* A whole sentence for the peer, from the host and not from the agent. */
void transcript_notice(struct transcript *transcript, const char *format, ...) PRINTF_LIKE(2);

/* Each ignores what is not fit to be a session's id or a model's name. */
void transcript_session(struct transcript *transcript, const char *id);
void transcript_model(struct transcript *transcript, const char *model);
/* Adds the counts that `usage` has under these names; `inputs` is a list with commas. */
void transcript_usage(struct transcript *transcript, const json_t *usage, const char *inputs,
                      const char *output);

/* A NULL answer is the latest message. */
void transcript_succeed(struct transcript *transcript, const char *answer);
void transcript_fail(struct transcript *transcript, const char *reason);
