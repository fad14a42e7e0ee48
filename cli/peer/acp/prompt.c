#include "cli/peer/acp/prompt.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/peer/acp/block.h"
#include "cli/peer/acp/view.h"
#include "client/apply/pathspec.h"
#include "client/select/secret_files.h"
#include "policy/attachment_rules.h"
#include "transfer/tree/entry_path.h"

enum { QUOTED_MOST = 16 * KB };

struct reading {
    const struct session *session;
    struct prompt *prompt;
    /* Made when a file of the project is first mentioned, since it may be newer than the last. */
    struct survey survey;
};

/* What a block points to. */
struct mention {
    /* As the agent and the user are told. */
    char *name;
    /* NULL unless it is a file's URI. */
    char *path;
    bool is_in_project;
    /* It is a file that goes with the project. */
    bool is_sent;
    /* Why it must stay home, or NULL. */
    const char *reason;
};

static void mention_free(struct mention *mention) {
    free(mention->name);
    free(mention->path);
}

/* `input` names both a feature of the host and what an agent takes. */
static bool agent_takes(const struct session *session, const char *input) {
    const struct host_info *info = &session->turn.host_info;
    const struct share_info *agent = NULL;
    struct error err;
    return host_info_has(info, input) &&
           host_info_find(info, "", &info->agents, session->options.agent, &agent, &err) &&
           json_get_flag(agent->takes, input);
}

static bool survey_once(struct reading *reading, struct error *err) {
    const struct session *session = reading->session;
    AUTO_STRINGS struct string_list includes = {0};
    string_list_add_all(&includes, session->options.includes);
    if (session->conversation->last)
        string_list_add_all(&includes, &session->conversation->last->includes);
    return reading->survey.started_ms != 0 ||
           survey_project(session->project, &includes, &(struct mirror){0}, &reading->survey, err);
}

static const char *why_kept(const struct reading *reading, const char *name) {
    const struct survey *survey = &reading->survey;
    if (entry_path_is_git(name) || project_is_closed(reading->session->project, name))
        return "git's or guestroom's own files are never sent";
    for (size_t i = 0; i < survey->kept_count; i++) {
        AUTO_FREE char *kept = text_copy(survey->kept[i].path);
        entry_path_tidy(kept);
        if (entry_path_is_within(name, kept))
            return survey->kept[i].reason;
    }
    return NULL;
}

static bool judge(struct reading *reading, const char *path, struct mention *out,
                  struct error *err) {
    struct error outside;
    AUTO_FREE char *name = NULL;
    out->is_in_project = pathspec_resolve(reading->session->project, path, &name, &outside);
    text_replace(&out->name, !out->is_in_project ? path : *name ? name : ".");
    if (out->is_in_project && !survey_once(reading, err))
        return false;
    out->is_sent = out->is_in_project && survey_sends(&reading->survey, name);
    out->reason = out->is_in_project ? why_kept(reading, name) : NULL;
    if (!out->reason && !out->is_sent)
        out->reason = secret_by_name(path);
    return true;
}

/* A link is judged under its own name, and then as the file that it leads to. */
static bool locate(struct reading *reading, const struct block *block, struct mention *out,
                   struct error *err) {
    if (!block->path) {
        out->name = text_copy(block->uri ? block->uri : "image");
        out->reason = secret_by_name(out->name);
        return true;
    }
    const char *root = reading->session->project->root;
    bool is_absolute = path_is_absolute(block->path);
    out->path = is_absolute ? text_copy(block->raw_path) : path_join(root, block->raw_path);
    if (!file_exists(out->path)) {
        free(out->path);
        out->path = is_absolute ? text_copy(block->path) : path_join(root, block->path);
    }
    AUTO_FREE char *real = os_real_path(out->path);
    return judge(reading, out->path, out, err) &&
           (out->reason || !real || judge(reading, real, out, err));
}

static void add_words(struct prompt *prompt, const char *words) {
    const char *text = buffer_text(&prompt->text);
    if (*text && *words && !strchr(" \t\n(\"'`", text[prompt->text.size - 1]) &&
        !strchr(" \t\n.,;:?!)\"'`", *words))
        buffer_add_byte(&prompt->text, ' ');
    buffer_add_text(&prompt->text, words);
}

/* An editor may have changed the line ends. */
static bool is_as_saved(const char *path, const struct buffer *bytes) {
    AUTO_BUFFER struct buffer saved = {0};
    AUTO_BUFFER struct buffer given = {0};
    struct error unreadable;
    if (!file_read(path, ATTACHMENTS_MOST_BYTES, &saved, &unreadable))
        return false;
    buffer_add(&given, buffer_text(bytes), bytes->size);
    utf8_normalize_file(&saved);
    utf8_normalize_file(&given);
    return saved.size == given.size &&
           memcmp(buffer_text(&saved), buffer_text(&given), saved.size) == 0;
}

static const char *find_secret(const char *name, const struct buffer *bytes) {
    AUTO_BUFFER struct buffer text = {0};
    if (!secret_depends_on_content(path_name(name)))
        return NULL;
    buffer_add(&text, buffer_text(bytes), bytes->size);
    return secret_by_text(path_name(name), &text);
}

/* NULL once the block has the file's bytes. */
static const char *load_link(struct block *block, const char *path) {
    struct file_stamp stamp;
    struct error err;
    if (!os_stat(path, &stamp))
        return "there is no such file";
    if (stamp.kind != FILE_REGULAR)
        return "it is outside the project, and is no plain file";
    return file_read(path, ATTACHMENTS_MOST_BYTES, &block->bytes, &err) ? NULL
           : err.code == ERROR_TOO_LARGE                                ? "it is too large"
                                                                        : "it can't be read";
}

/* Text goes into the prompt itself if it is a short selection, or if nothing can be attached. */
static bool add_content(struct reading *reading, const struct block *block, const char *name,
                        const char *label, struct error *err) {
    const struct session *session = reading->session;
    struct prompt *prompt = reading->prompt;
    bool may_attach = agent_takes(session, "attachments");
    bool is_selection = block->kind == BLOCK_RESOURCE && block->lines;
    if (utf8_is_text(block->bytes.data, block->bytes.size) &&
        (!may_attach || (is_selection && block->bytes.size <= QUOTED_MOST))) {
        AUTO_FREE char *fenced = view_fenced(buffer_text(&block->bytes));
        add_words(prompt, label);
        buffer_format(&prompt->text, ":\n%s\n", fenced);
        return true;
    }
    if (!may_attach)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s on %s takes no attachments, so nothing was sent; leave out %s",
                         session->options.agent, session->turn.remote.host.name, name);
    AUTO_FREE char *words = text_format("%s (attached)", label);
    add_words(prompt, words);
    return run_inputs_add(&prompt->inputs, name, &block->bytes, err);
}

static bool add_mention(struct reading *reading, struct block *block, struct error *err) {
    struct prompt *prompt = reading->prompt;
    AUTO(mention_free) struct mention mention = {0};
    if (!locate(reading, block, &mention, err))
        return false;
    struct file_stamp stamp;
    bool is_link = block->kind == BLOCK_LINK;
    /* An editor may put all of a folder's files into the prompt, secrets too. */
    bool is_folder =
        mention.is_in_project && os_stat(mention.path, &stamp) && stamp.kind == FILE_FOLDER;
    bool is_named = is_link || is_folder ? mention.is_in_project || !mention.path
                                         : block->kind == BLOCK_RESOURCE && mention.is_sent &&
                                               is_as_saved(mention.path, &block->bytes);
    if (!mention.reason && is_link && !is_named)
        mention.reason = load_link(block, mention.path);
    if (!mention.reason && !is_named)
        mention.reason = find_secret(mention.name, &block->bytes);

    bool is_unsaved = mention.is_in_project && block->kind == BLOCK_RESOURCE && !is_named &&
                      !block->lines && !mention.reason;
    /* The folders around the project stay home. */
    const char *name =
        mention.path && !mention.is_in_project ? path_name(mention.name) : mention.name;
    AUTO_FREE char *label =
        text_format("%s%s%s%s", name, block->lines ? "#" : "", block->lines ? block->lines : "",
                    is_unsaved ? ", as it is in the editor, unsaved" : "");
    bool is_address = is_link && !mention.path;
    if (mention.reason && !is_address) {
        path_list_add(&prompt->withheld, mention.name, mention.reason);
        AUTO_FREE char *words = text_format("%s (which was not sent to you)", label);
        add_words(prompt, words);
        return true;
    }
    if (is_named) {
        add_words(prompt, label);
        return true;
    }
    if (is_unsaved || (mention.path && !mention.is_in_project))
        path_list_add(&prompt->added, mention.name, is_unsaved ? "your unsaved version" : NULL);
    return add_content(reading, block, mention.name, label, err);
}

static bool add_blocks(struct reading *reading, const json_t *blocks, struct error *err) {
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        AUTO_BLOCK struct block block = {0};
        if (!block_read(json_array_get(blocks, i), &block, err))
            return false;
        if (block.kind == BLOCK_TEXT)
            add_words(reading->prompt, buffer_text(&block.bytes));
        else if (!add_mention(reading, &block, err))
            return false;
    }
    return true;
}

bool prompt_read(const struct session *session, const json_t *blocks, struct prompt *out,
                 struct error *err) {
    struct reading reading = {.session = session, .prompt = out};
    out->inputs.verbose = agent_takes(session, "verbose");
    bool is_read = add_blocks(&reading, blocks, err);
    survey_free(&reading.survey);
    const char *text = buffer_text(&out->text);
    return is_read &&
           (!text_is_blank(text) ||
            error_set(err, ERROR_USAGE, "the prompt is empty; say what the agent is to do"));
}

void prompt_free(struct prompt *prompt) {
    buffer_free(&prompt->text);
    run_inputs_free(&prompt->inputs);
    path_list_free(&prompt->added);
    path_list_free(&prompt->withheld);
}
