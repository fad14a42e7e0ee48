#include "client/run/context.h"

#include "agents/dialects/excerpt.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/run/run_files.h"

/* As much as a host keeps of a conversation. */
enum { TEXT_HALF = 8 * KB, TRANSCRIPT_MOST = 96 * KB, TURN_OVERHEAD = 256, PATHS_NAMED = 50 };

char *context_preface(struct run_record *run) {
    const struct string_list *paths = &run->conversation->discarded;
    /* A script must stay as it is. */
    run->discards_told = agent_is_shell(run->agent) ? 0 : paths->count;
    if (run->discards_told == 0)
        return NULL;
    struct buffer text = {0};
    buffer_add_text(&text, "[The user discarded some or all of your earlier edits to these files. "
                           "Read them again before you rely on them, and do not redo those edits "
                           "unless you are asked to:");
    for (size_t i = 0; i < SMALLER(paths->count, PATHS_NAMED); i++)
        buffer_format(&text, "\n- %s", paths->items[i]);
    if (paths->count > PATHS_NAMED)
        buffer_format(&text, "\n- and %zu more", paths->count - PATHS_NAMED);
    buffer_add_text(&text, "]\n\n");
    return buffer_take(&text);
}

char *context_prompt(const char *preface, const char *prompt) {
    if (!preface)
        return text_copy(prompt);
    /* A slash command works only in front. */
    return *prompt == '/' ? text_format("%s\n\n%s", prompt, preface)
                          : text_format("%s%s", preface, prompt);
}

struct transcript {
    /* Oldest first. */
    json_t *turns;
    size_t room;
    /* Turns that do not fit, or that an older guestroom took. */
    size_t missing;
};

static void add_turn(struct transcript *transcript, const struct run_record *run,
                     const struct run_files *files) {
    const struct result_info *result = &files->result;
    AUTO_FREE char *asked = context_prompt(files->preface, files->prompt);
    AUTO_FREE char *said =
        text_format("%s%s", result->answer ? result->answer : "",
                    result->status == RESULT_SUCCEEDED ? "" : "\n[This turn was cut short.]");
    AUTO_FREE char *prompt = excerpt_of(asked, TEXT_HALF, TEXT_HALF);
    AUTO_FREE char *answer = excerpt_of(said, TEXT_HALF, TEXT_HALF);
    size_t size = strlen(prompt) + strlen(answer) + TURN_OVERHEAD;
    if (size > transcript->room) {
        transcript->missing++;
        return;
    }
    transcript->room -= size;
    json_array_insert_new(transcript->turns, 0,
                          json_pack("{so so so}", "agent", json_text(run->agent), "prompt",
                                    json_text(prompt), "answer", json_text(answer)));
}

static bool gather(const struct project *project, const struct client_conversation *conversation,
                   struct transcript *transcript, struct error *err) {
    for (const struct run_record *run = conversation->last; run; run = run->earlier) {
        AUTO_RUN_FILES struct run_files files = {0};
        if (run->conversation != conversation || agent_is_shell(run->agent))
            continue;
        if (transcript->missing == 0 && !run_files_load(project, run, &files, err))
            return false;
        if (files.prompt)
            add_turn(transcript, run, &files);
        else
            transcript->missing++;
    }
    return true;
}

static json_t *prompt_after(const json_t *turns, const char *prompt) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, "You are going on with this conversation:\n\n<earlier_conversation>\n");
    for (size_t i = 0; i < json_array_size(turns); i++)
        buffer_format(&text, "<user>\n%s\n</user>\n<assistant>\n%s\n</assistant>\n",
                      json_get_text(json_array_get(turns, i), "prompt"),
                      json_get_text(json_array_get(turns, i), "answer"));
    buffer_format(&text, "</earlier_conversation>\n\nThe user now says:\n\n%s", prompt);
    return json_text(buffer_text(&text));
}

bool context_rebuild(const struct remote *remote, const struct host_info *info,
                     struct run_record *run, const char *why, json_t *request, struct error *err) {
    const struct project *project = remote->project;
    if (agent_is_shell(run->agent) || !run->conversation->has_agent) {
        if (why && !run->told_of_rebuild)
            project_notify(project, "%s; its files were sent again", why);
        run->told_of_rebuild |= why != NULL;
        return true;
    }
    const char *prompt = json_get_text(request, "prompt");
    bool has_field = host_info_has(info, "transcript");
    AUTO_JSON json_t *turns = json_array();
    struct transcript transcript = {turns, TRANSCRIPT_MOST, 0};
    size_t taken = strlen(prompt) + TURN_OVERHEAD;
    if (!has_field && limit_exceeded(info->limits.prompt_bytes, taken + transcript.room))
        transcript.room = (size_t)LARGER(info->limits.prompt_bytes - (int64_t)taken, 0);
    if (!gather(project, run->conversation, &transcript, err))
        return false;
    size_t count = json_array_size(turns);
    if (count > 0 && has_field)
        json_object_set(request, "transcript", turns);
    else if (count > 0)
        json_object_set_new(request, "prompt", prompt_after(turns, prompt));

    if (run->told_of_rebuild)
        return true;
    run->told_of_rebuild = true;
    why = why ? why : "the host's agent does not hold this conversation";
    if (count == 0)
        project_notify(project, "%s; the agent goes on without its earlier turns, which were %s",
                       why, "too long or not kept here");
    else if (transcript.missing > 0)
        project_notify(project,
                       "%s; it was rebuilt from the transcript of its last %zu of %zu turns", why,
                       count, count + transcript.missing);
    else
        project_notify(project, "%s; it was rebuilt from the transcript that is kept here", why);
    return true;
}
