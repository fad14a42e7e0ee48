#include "client/git/git_turn.h"

#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"
#include "base/utf8.h"
#include "client/git/history_part.h"
#include "client/run/run_files.h"

#include <inttypes.h>

enum { MOST_NAMED = 5, MOST_TRIES = 4, SMALL_PART_BYTES = 64 * KB };

static bool sends_history(const struct git_turn *turn) {
    return turn->choice.extent == HISTORY_LAST || turn->choice.extent == HISTORY_ALL;
}

bool git_turn_prepare(const struct remote *remote, const struct host_info *host_info,
                      const struct survey *survey, struct history_choice given,
                      struct git_turn *out, struct error *err) {
    out->given = out->choice = given;
    if (given.extent == HISTORY_UNSAID && !survey->in_checkout)
        return true;
    if (given.extent == HISTORY_UNSAID ? !history_choice_load(remote->project, &out->choice, err)
                                       : !history_choice_may_save(remote->project, err))
        return false;
    out->wanted = survey->in_checkout && host_info_has(host_info, "git");
    if (survey->in_checkout && !out->wanted) {
        project_notify(remote->project,
                       "%s runs an older guestroom, so the agent gets no git repository%s",
                       remote->host.name, sends_history(out) ? ", and no history is sent" : "");
        return true;
    }
    if (!sends_history(out) || object_store_find(remote->project, "--history", &out->store, err))
        return true;
    if (given.extent == HISTORY_UNSAID)
        error_format(err, err->code, "%s; or stop sending history with --history none",
                     err->message);
    return false;
}

struct sender {
    struct git_turn *turn;
    struct sync *upload;
    const struct run_record *run;
    char *folder;
    char *terms;
    struct sent_history sent;
    struct home_rules *rules;
};

static void sender_free(struct sender *sender) {
    free(sender->folder);
    free(sender->terms);
    sent_history_free(&sender->sent);
    home_rules_release(&sender->rules);
}

static bool open_store(struct sender *sender, struct error *err) {
    home_rules_release(&sender->rules);
    if (!object_store_open(&sender->turn->store, sender->folder, err))
        return false;
    sender->rules = home_rules_new(sender->upload->remote->project, &sender->run->includes,
                                   &sender->turn->store);
    return true;
}

static bool start_anew(struct sender *sender, struct error *err) {
    sent_history_free(&sender->sent);
    sender->sent = sent_history_empty();
    sender->sent.terms = text_copy(sender->terms);
    return (remove_tree(sender->folder) || error_system(err, "cannot remove %s", sender->folder)) &&
           open_store(sender, err);
}

struct progress {
    const struct remote *remote;
    struct slice left;
    uint64_t total;
};

static void tick(void *context, uint64_t received) {
    (void)received;
    const struct progress *progress = context;
    remote_tick(progress->remote, ACTIVITY_SENDING, progress->left.offset, progress->total);
}

/* With no bytes, it only has the host confirm what it holds, unless the run's request can. */
static bool post(const struct sender *sender, int fd, uint64_t size, struct error *err) {
    struct sync *upload = sender->upload;
    if (size == 0 && sender->sent.parts > 0 && sync_may_use_request(upload))
        return true;
    if (limit_exceeded(upload->host_info->limits.upload_bytes, size))
        return error_set(err, ERROR_TOO_LARGE, "it takes %s, over the limit of %s on %s",
                         amount_show((int64_t)size, UNIT_BYTES).text,
                         amount_show(upload->host_info->limits.upload_bytes, UNIT_BYTES).text,
                         upload->remote->host.name);
    AUTO_FREE char *path = text_format("/v1/workspaces/%s/history?after=%" PRId64,
                                       upload->slot->mirror.workspace, sender->sent.parts);
    struct progress progress = {upload->remote, {fd, 0, size}, size};
    struct reader bytes = slice_reader(&progress.left);
    const struct call call = {"POST",           path,
                              .upload = &bytes, .is_small = size < SMALL_PART_BYTES,
                              .tick = tick,     .context = &progress};
    AUTO_JSON json_t *answer = NULL;
    bool posted = connection_call_json(upload->remote->connection, &call, &answer, err);
    upload->bytes += connection_sent(upload->remote->connection);
    return posted;
}

static void tell_left_out(const struct project *project, const json_t *left_out) {
    AUTO_BUFFER struct buffer names = {0};
    const char *path = NULL;
    json_t *unused = NULL;
    size_t count = 0;
    json_object_foreach ((json_t *)left_out, path, unused)
        if (count++ < MOST_NAMED)
            buffer_format(&names, "%s%s", names.size ? ", " : "", path);
    if (count > MOST_NAMED)
        buffer_format(&names, " and %zu more", count - MOST_NAMED);
    AUTO_FREE char *printable = utf8_printable(buffer_text(&names), UTF8_ONE_LINE);
    if (count > 0)
        project_notify(project, "left out of every commit, as files that stay home: %s", printable);
}

static void tell_user(const struct sender *sender, const struct commit_filter *filter) {
    const struct remote *remote = sender->upload->remote;
    if (filter->cuts.count > 0)
        project_notify(remote->project,
                       "sent %" PRIu64 " commit%s of history; it is cut, and --history all sends "
                       "the rest",
                       filter->count, filter->count == 1 ? "" : "s");
    tell_left_out(remote->project, filter->trees.left_out);
    if (filter->renamed)
        project_notify(remote->project, "the agent sees some commits under other ids than yours, "
                                        "since not all of their files go");
}

static bool send_news(struct sender *sender, struct error *err) {
    const struct git_turn *turn = sender->turn;
    struct sent_history *sent = &sender->sent;
    AUTO(commit_filter_free)
    struct commit_filter filter = {.trees = {.store = &turn->store, .rules = sender->rules},
                                   .sent_as = sent->commits,
                                   .depth = turn->choice.commits};
    AUTO_CLOSE int fd = os_open_scratch(sender->folder);
    struct writer to = writer_to_fd(&fd);
    struct file_stamp part;
    if (fd < 0)
        return error_system(err, "cannot write in %s", sender->folder);
    if (!history_part_write(sender->upload->remote->project, &filter, sent, &to, err) ||
        !(os_stat_fd(fd, &part) || error_system(err, "cannot read in %s", sender->folder)) ||
        !post(sender, fd, part.size, err))
        return false;
    if (part.size == 0)
        return true;
    sent->parts++;
    buffer_free(&sent->verdicts);
    home_rules_write(sender->rules, &sent->verdicts);
    tell_user(sender, &filter);
    return sent_history_save(sender->folder, sent, err);
}

/* The host may hold something else than the record says, or git have pruned what it names. */
static bool may_try_anew(struct sender *sender, bool was_whole, const struct error *err) {
    struct remote *remote = sender->upload->remote;
    if (err->code == ERROR_UNREACHABLE ||
        (err->code == ERROR_WORKSPACE_IN_USE && remote->lost_ms != 0))
        return remote_wait_to_retry(remote);
    return !was_whole && (err->code == ERROR_CONFLICT || err->code == ERROR_CORRUPT_STATE ||
                          err->code == ERROR_TOO_LARGE);
}

static bool send_history(struct sender *sender, struct error *err) {
    const struct object_store *store = &sender->turn->store;
    AUTO_FREE char *extent = history_choice_show(sender->turn->choice);
    AUTO_FREE char *terms =
        text_format("%s %s %s", sender->upload->slot->mirror.workspace, extent, store->prefix);
    sender->terms = utf8_printable(terms, UTF8_ONE_LINE);
    if (!sent_history_load(sender->folder, &sender->sent, err))
        return false;
    /* A file that now stays home must go from the host's copy too. */
    bool goes_on = text_equal(sender->sent.terms, sender->terms) && open_store(sender, err) &&
                   home_rules_still_hold(sender->rules, &sender->sent.verdicts);
    for (int tries = 1;; tries++) {
        if ((goes_on || start_anew(sender, err)) && send_news(sender, err))
            break;
        if (tries == MOST_TRIES || !may_try_anew(sender, !goes_on, err))
            return false;
        goes_on = false;
    }
    sender->upload->remote->lost_ms = 0;
    return true;
}

static bool never_started(const struct project *project, const struct run_record *run) {
    AUTO_RUN_FILES struct run_files files = {0};
    struct error damaged;
    return run_files_load(project, run, &files, &damaged) && files.result.json &&
           !files.result.isolation.level;
}

/* Whether the repository in the workspace is this conversation's, and holds nothing that was
 * dropped. A turn that never started may not have renewed it, so the turn before that decides. */
static bool may_keep_repository(const struct project *project, const struct run_record *last) {
    for (const struct run_record *run = last; run; run = run->earlier) {
        bool is_own = run->conversation == last->conversation;
        bool is_here = text_equal(run->workspace, last->workspace);
        if (!is_own && !is_here)
            continue;
        if (is_own != is_here || run->has_dropped || run->state == RUN_DISCARDED ||
            run->state == RUN_UNDONE)
            return false;
        if (!never_started(project, run))
            return true;
    }
    return false;
}

bool git_turn_send(struct git_turn *turn, struct sync *upload, const struct run_record *run,
                   bool goes_on, json_t *request, struct error *err) {
    const struct project *project = upload->remote->project;
    AUTO(sender_free) struct sender sender = {turn, upload, .run = run};
    if (turn->wanted && sends_history(turn)) {
        sender.folder = sent_history_folder(project, upload->slot->name);
        if (!send_history(&sender, err)) {
            if (err->code == ERROR_TOO_LARGE || err->code == ERROR_CORRUPT_STATE)
                error_format(err, err->code, "%s; send less with --history N, or --history none",
                             err->message);
            return error_prefix(err, "cannot send the history");
        }
    }
    bool keep = turn->wanted && goes_on && may_keep_repository(project, run->conversation->last);
    if (turn->wanted)
        json_object_set_new(request, "git",
                            json_pack("{sI sb sb}", "history", (json_int_t)sender.sent.parts,
                                      "keep", keep, "unapplied", upload->slot->unapplied != NULL));
    if (sender.sent.parts > 0 && sync_may_use_request(upload))
        json_object_set_new(json_object_get(request, "git"), "exact", json_true());
    return turn->given.extent == HISTORY_UNSAID || history_choice_save(project, turn->given, err);
}

void git_turn_free(struct git_turn *turn) {
    object_store_close(&turn->store);
}
