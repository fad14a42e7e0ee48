#include "cli/peer/review/patch_dialogue.h"

#include "base/memory.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "cli/peer/patch.h"
#include "cli/peer/report.h"
#include "cli/peer/review/text_editor.h"
#include "client/apply/hunks.h"
#include "client/file_version.h"
#include "transfer/edits/patch.h"

#include <ctype.h>

static const char *const key_help[] = {
    "y - apply this",
    "n - leave this unapplied",
    "q - quit; apply what you have chosen so far, and leave the rest",
    "a - apply this hunk and the later ones of the file",
    "d - leave this hunk and the later ones of the file",
    "k - go to the previous undecided hunk",
    "K - go to the previous hunk",
    "j - go to the next undecided hunk",
    "J - go to the next hunk",
    "g - go to a hunk by its number",
    "/ - go to a hunk that holds a text",
    "s - split this hunk into smaller ones",
    "e - edit this hunk",
    "p - print this again",
    "? - print this help",
};

static const char edit_help[] =
    "# To keep a '-' line, make it a ' ' line. To leave out a '+' line, delete it.\n"
    "# Lines that start with # are dropped. To give up, delete every line.\n";

struct patch_dialogue {
    FILE *stream;
    const struct project *project;
    struct buffer answer;
    bool has_quit;
};

/* The questions about one edit. A hunk with no lines stands for its mode, or for all of it. */
struct questions {
    struct patch_dialogue *dialogue;
    /* What that hunk is called and shows. */
    const char *subject;
    struct buffer shown;
    struct buffer patch;
    struct hunks hunks;
    size_t at;
};

static void questions_free(struct questions *questions) {
    buffer_free(&questions->shown);
    buffer_free(&questions->patch);
    hunks_free(&questions->hunks);
}

/* Valid until the next call. */
static const char *ask(struct patch_dialogue *dialogue, const char *question) {
    output_print(dialogue->stream, STYLE_BOLD, "%s ", question);
    output_flush();
    buffer_free(&dialogue->answer);
    int byte = 0;
    while ((byte = getchar()) != EOF && byte != '\n')
        buffer_add_byte(&dialogue->answer, (char)byte);
    if (byte == EOF || !os_is_terminal(stdin))
        output_print(dialogue->stream, STYLE_PLAIN, "\n");
    dialogue->has_quit |= byte == EOF && dialogue->answer.size == 0;
    return dialogue->answer.size > 0 ? text_trim(dialogue->answer.data) : "";
}

static void write_hunk(const struct questions *questions, size_t index, struct buffer *out) {
    if (questions->hunks.items[index].count > 0)
        hunk_write(&questions->hunks.items[index], out);
    else
        buffer_add_text(out, buffer_text(&questions->shown));
}

static void show(const struct questions *questions) {
    AUTO_BUFFER struct buffer text = {0};
    write_hunk(questions, questions->at, &text);
    patch_show_text(questions->dialogue->stream, buffer_text(&text));
}

/* The nearest undecided hunk in that direction, or the count of hunks. */
static size_t undecided_from(const struct hunks *hunks, size_t at, bool forward) {
    do
        at = forward ? at + 1 : at - 1;
    while (at < hunks->count && hunks->items[at].answer != HUNK_UNDECIDED);
    return SMALLER(at, hunks->count);
}

static bool is_offered(const struct questions *questions, char key) {
    const struct hunks *hunks = &questions->hunks;
    size_t at = questions->at;
    switch (key) {
    case 'k':
    case 'j':
        return undecided_from(hunks, at, key == 'j') < hunks->count;
    case 'K':
        return at > 0;
    case 'J':
        return at + 1 < hunks->count;
    case 'g':
    case '/':
        return hunks->count > 1;
    case 's':
        return hunk_piece_count(&hunks->items[at]) > 1;
    case 'e':
        return hunks->items[at].count > 0;
    default:
        return key && strchr("ynqadp?", key);
    }
}

static const char *ask_about_hunk(const struct questions *questions) {
    AUTO_BUFFER struct buffer question = {0};
    bool has_lines = questions->hunks.items[questions->at].count > 0;
    buffer_format(&question, "(%zu/%zu) Apply this %s [y", questions->at + 1,
                  questions->hunks.count, has_lines ? "hunk" : questions->subject);
    for (size_t i = 1; i < COUNT_OF(key_help); i++)
        if (is_offered(questions, *key_help[i]))
            buffer_format(&question, ",%c", *key_help[i]);
    buffer_add_text(&question, "]?");
    return ask(questions->dialogue, buffer_text(&question));
}

static void print_help(const struct questions *questions) {
    for (size_t i = 0; i < COUNT_OF(key_help); i++)
        if (is_offered(questions, *key_help[i]))
            output_print(questions->dialogue->stream, STYLE_WARN, "%s\n", key_help[i]);
}

/* Also answers the undecided hunks after this one, if `for_later`, and goes on to the next. */
static void decide(struct questions *questions, enum hunk_answer answer, bool for_later) {
    struct hunks *hunks = &questions->hunks;
    do {
        hunks->items[questions->at].answer = answer;
        questions->at = undecided_from(hunks, questions->at, true);
    } while (for_later && questions->at < hunks->count);
    if (questions->at == hunks->count)
        questions->at = undecided_from(hunks, SIZE_MAX, true);
}

static void list_hunks(const struct questions *questions) {
    for (size_t i = 0; i < questions->hunks.count; i++) {
        AUTO_BUFFER struct buffer text = {0};
        write_hunk(questions, i, &text);
        const char *line = buffer_text(&text);
        while (*line == '@' || *line == ' ')
            line = strchr(line, '\n') + 1;
        output_print(questions->dialogue->stream, STYLE_PLAIN, "%c%3zu: %.*s\n",
                     " +-"[questions->hunks.items[i].answer], i + 1,
                     (int)SMALLER(strcspn(line, "\r\n"), 70), line);
    }
}

static bool go_to(struct questions *questions, const char *number) {
    if (*number == '\0') {
        list_hunks(questions);
        number = ask(questions->dialogue, "Go to which hunk?");
    }
    char *rest = NULL;
    size_t index = strtoul(number, &rest, 10) - 1;
    if (*rest == '\0' && index < questions->hunks.count) {
        questions->at = index;
        return true;
    }
    if (*number)
        output_print(questions->dialogue->stream, STYLE_BAD, "The hunks go from 1 to %zu.\n",
                     questions->hunks.count);
    return false;
}

static bool search(struct questions *questions, const char *wanted) {
    wanted = *wanted ? wanted : ask(questions->dialogue, "Search for which text?");
    for (size_t i = 0; *wanted && i < questions->hunks.count; i++) {
        size_t index = (questions->at + i) % questions->hunks.count;
        AUTO_BUFFER struct buffer text = {0};
        write_hunk(questions, index, &text);
        if (strstr(buffer_text(&text), wanted)) {
            questions->at = index;
            return true;
        }
    }
    if (*wanted)
        output_print(questions->dialogue->stream, STYLE_BAD, "No hunk of this file holds that.\n");
    return false;
}

static void edit(struct questions *questions) {
    struct patch_dialogue *dialogue = questions->dialogue;
    struct hunk *hunk = &questions->hunks.items[questions->at];
    AUTO_BUFFER struct buffer text = {0};
    hunk_write(hunk, &text);
    buffer_add_text(&text, edit_help);
    struct error err;
    do {
        if (text_editor_edit(dialogue->project->folder, &text, &err) &&
            hunk_rewrite(hunk, buffer_text(&text), &err)) {
            decide(questions, HUNK_TAKEN, false);
            return;
        }
        output_print(dialogue->stream, STYLE_BAD, "Your edit is not used: %s.\n", err.message);
    } while (err.code == ERROR_BAD_REQUEST &&
             text_starts_with_any_case(ask(dialogue, "Edit it again [y,n]?"), "y"));
}

/* Returns whether the hunk that is now current is to be shown. */
static bool obey(struct questions *questions, const char *answer) {
    char key = (char)(strchr("JK", *answer) ? *answer : tolower((unsigned char)*answer));
    if (key == '?' || !is_offered(questions, key)) {
        if (key)
            print_help(questions);
        return false;
    }
    const char *argument = answer + 1 + strspn(answer + 1, " ");
    if (strchr("ynad", key))
        decide(questions, strchr("ya", key) ? HUNK_TAKEN : HUNK_LEFT, strchr("ad", key));
    else if (key == 'j' || key == 'k')
        questions->at = undecided_from(&questions->hunks, questions->at, key == 'j');
    else if (key == 'J' || key == 'K')
        questions->at = key == 'J' ? questions->at + 1 : questions->at - 1;
    else if (key == 'g' || key == '/')
        return key == 'g' ? go_to(questions, argument) : search(questions, argument);
    else if (key == 'e')
        edit(questions);
    else if (key == 'q')
        questions->dialogue->has_quit = true;
    if (key == 's') {
        output_print(questions->dialogue->stream, STYLE_BOLD, "Split into %zu hunks.\n",
                     hunk_piece_count(&questions->hunks.items[questions->at]));
        hunks_split(&questions->hunks, questions->at);
    }
    return true;
}

static void ask_all(struct questions *questions) {
    for (bool shows = true;
         questions->at < questions->hunks.count && !questions->dialogue->has_quit;) {
        if (shows)
            show(questions);
        shows = obey(questions, ask_about_hunk(questions));
    }
}

static bool show_edit(const struct patch_dialogue *dialogue, const struct part *part, size_t index,
                      struct error *err) {
    const struct edits one = {&part->edits->changes[index], 1, .fd = part->edits->fd};
    return part->items[index].take == TAKE_NONE || patch_show(dialogue->stream, &one, err);
}

/* A file that takes a folder's place, or the reverse, is one question with the folder's files. */
static bool choose_whole(struct patch_dialogue *dialogue, struct part *part, size_t index,
                         bool *asked, struct error *err) {
    const struct edit *edit = &part->edits->changes[index];
    struct edit_range below = edits_below(part->edits, edit->path);
    AUTO(questions_free)
    struct questions questions = {dialogue, .subject = below.first < below.end ? "replacement"
                                                       : edit->before.kind == FILE_NONE ? "addition"
                                                       : edit->after.kind == FILE_NONE  ? "deletion"
                                                                                        : "change"};
    if (!show_edit(dialogue, part, index, err))
        return false;
    for (size_t i = below.first; i < below.end; i++)
        if (!show_edit(dialogue, part, i, err))
            return false;
    hunks_add_empty(&questions.hunks);
    ask_all(&questions);
    bool is_taken = questions.hunks.items[0].answer == HUNK_TAKEN;
    part->items[index].take = is_taken ? TAKE_ALL : TAKE_NONE;
    for (size_t i = below.first; i < below.end; i++) {
        part->items[i].take = is_taken ? part->items[i].take : TAKE_NONE;
        asked[i] = true;
    }
    return true;
}

static bool holds(const struct part_item *item, const struct buffer *text, bool executable) {
    return item->executable == executable &&
           text_equal(buffer_text(&item->text), buffer_text(text));
}

static bool choose_hunks(struct questions *questions, struct part *part, size_t index,
                         struct error *err) {
    const struct patch_dialogue *dialogue = questions->dialogue;
    const struct edit *edit = &part->edits->changes[index];
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    if (!file_version_load(part->edits, &edit->before, &before, err) ||
        !file_version_load(part->edits, &edit->after, &after, err))
        return false;
    bool mode_changes = edit->before.executable != edit->after.executable;
    if (mode_changes) {
        buffer_add_text(&questions->shown, edit->after.executable
                                               ? "old mode 100644\nnew mode 100755\n"
                                               : "old mode 100755\nnew mode 100644\n");
        hunks_add_empty(&questions->hunks);
    }
    hunks_read(buffer_text(&questions->patch), &questions->hunks);
    AUTO_FREE char *name = one_line(edit->path);
    AUTO_CURSOR struct cursor *cursor = cursor_new(dialogue->project->top);
    output_print(dialogue->stream, STYLE_BOLD, "diff --git a/%s b/%s\n", name, name);
    if (!file_version_is_in_project(part->edits, &edit->before, cursor, edit->path))
        output_print(dialogue->stream, STYLE_WARN,
                     "You have changed this file too; what you take is merged with that.\n");
    ask_all(questions);

    struct part_item *item = &part->items[index];
    hunks_apply(&questions->hunks, buffer_text(&before), &item->text);
    bool takes_mode = mode_changes && questions->hunks.items[0].answer == HUNK_TAKEN;
    item->executable = takes_mode ? edit->after.executable : edit->before.executable;
    item->take = holds(item, &after, edit->after.executable)     ? TAKE_ALL
                 : holds(item, &before, edit->before.executable) ? TAKE_NONE
                                                                 : TAKE_SOME;
    if (item->take != TAKE_SOME)
        buffer_free(&item->text);
    return true;
}

static bool choose(struct patch_dialogue *dialogue, struct part *part, size_t index, bool *asked,
                   struct error *err) {
    const struct edit *edit = &part->edits->changes[index];
    AUTO(questions_free) struct questions questions = {dialogue, .subject = "mode change"};
    bool as_text = false;
    if (edit->before.kind == FILE_REGULAR && edit->after.kind == FILE_REGULAR &&
        !patch_hunks_of(part->edits, edit, &questions.patch, &as_text, err))
        return false;
    return as_text ? choose_hunks(&questions, part, index, err)
                   : choose_whole(dialogue, part, index, asked, err);
}

bool patch_dialogue_choose(FILE *stream, const struct project *project, struct part *part,
                           struct error *err) {
    struct patch_dialogue dialogue = {stream, .project = project};
    AUTO_FREE bool *asked = memory_alloc(part->count + 1);
    bool done = true;
    for (size_t i = 0; done && i < part->count; i++) {
        if (asked[i] || part->items[i].take == TAKE_NONE)
            continue;
        if (dialogue.has_quit)
            part->items[i].take = TAKE_NONE;
        else
            done = choose(&dialogue, part, i, asked, err);
    }
    buffer_free(&dialogue.answer);
    return done;
}
