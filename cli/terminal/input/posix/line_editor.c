/* cli/terminal/input/posix/line_editor.c: libedit edits the line, and gets its keys from here.
 * While it waits for one, the line can be taken off the screen, so that text is printed above it.
 */
#include "cli/terminal/input/line_input.h"

#include "base/memory.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/terminal/input/pastes.h"
#include "cli/terminal/input/posix/keyboard.h"
#include "cli/terminal/input/posix/libedit.h"
#include "cli/terminal/input/typed_lines.h"
#include "cli/terminal/output.h"

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { CONTROL_D = 4, TAB_COLUMNS = 8, LISTED_MOST = 100 };
/* Ctrl-^ has libedit call `act`. Being a key, it first ends a search of the history. */
enum { ACTION_KEY = 30 };

enum action { ACTION_NONE, ACTION_INSERT, ACTION_COMPLETE, ACTION_ENTER, ACTION_DROP };

struct line_editor {
    struct line_input input;
    struct line_hooks hooks;
    locale_t locale;
    EditLine *edit;
    HistoryW *history;
    char *history_file;
    struct pastes pastes;
    /* Empty while the line is hidden. */
    wchar_t prompt[16];
    enum action action;
    struct buffer to_insert;
    char *entered;
    bool is_over;
};

static struct line_editor *editor_of(EditLine *edit) {
    void *editor = NULL;
    libedit.el_wget(edit, EL_CLIENTDATA, &editor);
    return editor;
}

static char *narrow(const wchar_t *start, const wchar_t *end) {
    struct buffer text = {0};
    for (; start < end; start++)
        utf8_encode(&text, (uint32_t)*start);
    return buffer_take(&text);
}

static wchar_t *widen(const char *text) {
    size_t capacity = strlen(text) + 1;
    wchar_t *wide = memory_alloc(capacity * sizeof *wide);
    mbstowcs(wide, text, capacity);
    return wide;
}

static bool has_text(const struct line_editor *editor) {
    const LineInfoW *line = libedit.el_wline(editor->edit);
    return line->lastchar > line->buffer;
}

static char *typed_text(const struct line_editor *editor) {
    const LineInfoW *line = libedit.el_wline(editor->edit);
    return narrow(line->buffer, line->lastchar);
}

/* libedit does not tell, so this lays the line out as it does. */
static int rows_above_cursor(const struct line_editor *editor) {
    const LineInfoW *line = libedit.el_wline(editor->edit);
    int width = (int)output_width(stdout);
    int column = (int)wcslen(editor->prompt);
    int rows = 0;
    for (const wchar_t *at = line->buffer; at <= line->cursor && at < line->lastchar; at++) {
        int columns = *at == '\t' ? TAB_COLUMNS - column % TAB_COLUMNS : LARGER(wcwidth(*at), 0);
        if (*at != '\t' && column + columns > width) {
            rows++;
            column = 0;
        }
        if (at < line->cursor && ((column += columns) >= width || *at == '\n')) {
            rows++;
            column = 0;
        }
    }
    return rows;
}

static void hide(struct line_input *input) {
    struct line_editor *editor = (struct line_editor *)input;
    if (*editor->prompt == '\0')
        return;
    int rows = rows_above_cursor(editor);
    if (rows > 0)
        printf("\033[%dA", rows);
    /* Cleared from the screen's corner, tmux would keep a copy of the line in its scrollback. */
    fputs("\r\033[K\033[C\033[J\r", stdout);
    fflush(stdout);
    *editor->prompt = '\0';
}

static void draw(struct line_editor *editor, bool is_typing) {
    const char *prompt = editor->hooks.prompt(editor->hooks.context, is_typing || has_text(editor));
    AUTO_FREE wchar_t *wanted = widen(prompt ? prompt : "");
    if (wcscmp(wanted, editor->prompt) == 0)
        return;
    hide(&editor->input);
    wcsncpy(editor->prompt, wanted, COUNT_OF(editor->prompt) - 1);
    if (prompt)
        libedit.el_wset(editor->edit, EL_REFRESH);
}

static wchar_t *give_prompt(EditLine *edit) {
    return editor_of(edit)->prompt;
}

static void remember(struct line_editor *editor, const char *text) {
    AUTO_FREE char *folded = pastes_fold(&editor->pastes, text);
    AUTO_FREE wchar_t *wide = widen(folded);
    libedit.history_w(editor->history, &(HistEventW){0}, H_ENTER, wide);
}

static unsigned char insert(struct line_editor *editor, const char *text) {
    AUTO_FREE wchar_t *wide = widen(text);
    libedit.el_winsertstr(editor->edit, wide);
    return CC_REFRESH;
}

/* Adds what all the candidates share, or else lists them. */
static unsigned char complete(struct line_editor *editor) {
    const LineInfoW *line = libedit.el_wline(editor->edit);
    AUTO_FREE char *before = narrow(line->buffer, line->cursor);
    const char *word = strrchr(before, ' ') ? strrchr(before, ' ') + 1 : before;
    AUTO_STRINGS struct string_list found = {0};
    editor->hooks.complete(editor->hooks.context, before, word, &found);
    if (found.count == 0)
        return CC_ERROR;
    char *first = found.items[0];
    size_t shared = strlen(first);
    for (size_t i = 1; i < found.count; i++)
        while (strncmp(first, found.items[i], shared) != 0)
            shared--;
    shared = utf8_whole_size(first, shared);
    if (shared > strlen(word)) {
        first[shared] = '\0';
        return insert(editor, first + strlen(word));
    }
    AUTO_FREE char *listed = found.count > LISTED_MOST
                                 ? text_format("%zu names start so.", found.count)
                                 : string_list_join(&found, " ");
    hide(&editor->input);
    output_paragraph(stdout, STYLE_DIM, 0, listed);
    draw(editor, true);
    return CC_NORM;
}

static unsigned char enter(struct line_editor *editor) {
    const LineInfoW *line = libedit.el_wline(editor->edit);
    if (line->cursor > line->buffer && line->cursor[-1] == '\\') {
        libedit.el_deletestr(editor->edit, 1);
        return insert(editor, "\n");
    }
    AUTO_FREE char *typed = typed_text(editor);
    AUTO_FREE char *prompt = narrow(editor->prompt, editor->prompt + wcslen(editor->prompt));
    hide(&editor->input);
    if (*typed) {
        output_print(stdout, STYLE_ACCENT, "%s", prompt);
        output_print(stdout, STYLE_BOLD, "%s", typed);
        output_print(stdout, STYLE_PLAIN, "\n");
    }
    editor->entered = pastes_unfold(&editor->pastes, typed);
    return CC_NEWLINE;
}

static unsigned char act(EditLine *edit, wint_t key) {
    (void)key;
    struct line_editor *editor = editor_of(edit);
    enum action action = editor->action;
    AUTO_FREE char *text = buffer_take(&editor->to_insert);
    editor->action = ACTION_NONE;
    if (action == ACTION_INSERT) {
        AUTO_FREE char *folded = pastes_fold(&editor->pastes, text);
        return insert(editor, folded);
    }
    if (action == ACTION_DROP) {
        AUTO_FREE char *typed = typed_text(editor);
        AUTO_FREE char *draft = pastes_unfold(&editor->pastes, typed);
        if (editor->is_over && *draft)
            typed_lines_add(editor->history_file, draft);
        hide(&editor->input);
        return CC_NEWLINE;
    }
    return action == ACTION_ENTER      ? enter(editor)
           : action == ACTION_COMPLETE ? complete(editor)
                                       : CC_NORM;
}

static void update(struct line_editor *editor) {
    editor->is_over = editor->is_over || !editor->hooks.update(editor->hooks.context);
}

static enum action interrupt(struct line_editor *editor) {
    if (editor->hooks.interrupt(editor->hooks.context))
        return ACTION_NONE;
    if (has_text(editor))
        return ACTION_DROP;
    hide(&editor->input);
    output_print(stdout, STYLE_DIM, "Ctrl-D or /exit leaves.\n");
    return ACTION_NONE;
}

/* False for a key that is libedit's. */
static bool handle(struct line_editor *editor, struct key key) {
    const struct line_hooks *hooks = &editor->hooks;
    uint32_t character = key.kind == KEY_CHARACTER ? key.value : 0;
    if (key.kind == KEY_END || (character == CONTROL_D && !has_text(editor))) {
        hooks->end(hooks->context, key.kind == KEY_END ? (int)key.value : 0);
    } else if (key.kind == KEY_INTERRUPT) {
        editor->action = interrupt(editor);
    } else if (key.kind == KEY_SUSPEND || key.kind == KEY_REDRAW) {
        hide(&editor->input);
        if (key.kind == KEY_SUSPEND)
            keyboard_suspend(key.value == 0);
        libedit.el_resize(editor->edit);
    } else if (key.kind != KEY_WAKE) {
        draw(editor, true);
        if (key.kind == KEY_NEW_LINE)
            buffer_add_byte(&editor->to_insert, '\n');
        editor->action = key.kind != KEY_CHARACTER                ? ACTION_INSERT
                         : character == '\r' || character == '\n' ? ACTION_ENTER
                         : character == '\t'                      ? ACTION_COMPLETE
                                                                  : ACTION_NONE;
        return editor->action != ACTION_NONE;
    }
    update(editor);
    return true;
}

static int give_key(EditLine *edit, wchar_t *out) {
    struct line_editor *editor = editor_of(edit);
    /* An action is still due if libedit took its key for the end of an escape sequence. */
    while (editor->action == ACTION_NONE && !editor->is_over) {
        draw(editor, false);
        fflush(stdout);
        struct key key = keyboard_read(&editor->to_insert);
        if (!handle(editor, key)) {
            *out = (wchar_t)key.value;
            return 1;
        }
    }
    if (editor->action == ACTION_NONE)
        editor->action = ACTION_DROP;
    *out = ACTION_KEY;
    return 1;
}

static void run(struct line_input *input) {
    struct line_editor *editor = (struct line_editor *)input;
    for (update(editor); !editor->is_over;) {
        int size = 0;
        libedit.el_wgets(editor->edit, &size);
        AUTO_FREE char *text = STEAL(editor->entered);
        if (text) {
            editor->hooks.enter(editor->hooks.context, text);
        } else if (size < 0 || *editor->prompt) {
            /* libedit has lost the terminal, or the user's own binding has ended the input. */
            *editor->prompt = '\0';
            editor->hooks.end(editor->hooks.context, 0);
        }
        update(editor);
        if (text && text[strspn(text, " \t\n")]) {
            remember(editor, text);
            typed_lines_add(editor->history_file, text);
        }
    }
}

static void wake(struct line_input *input) {
    (void)input;
    keyboard_wake();
}

static void lend(struct line_input *input, bool is_lent) {
    hide(input);
    keyboard_lend(is_lent);
}

static void close_editor(struct line_input *input) {
    struct line_editor *editor = (struct line_editor *)input;
    libedit.el_end(editor->edit);
    keyboard_close();
    libedit.history_wend(editor->history);
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(editor->locale);
    pastes_free(&editor->pastes);
    buffer_free(&editor->to_insert);
    free(editor->history_file);
    free(editor);
}

static void bind_keys(EditLine *edit) {
    static const wchar_t *const usual[][2] = {
        {L"^R", L"em-inc-search-prev"},     {L"^W", L"ed-delete-prev-word"},
        {L"\\e[1~", L"ed-move-to-beg"},     {L"\\e[4~", L"ed-move-to-end"},
        {L"\\e[1;5C", L"em-next-word"},     {L"\\e[1;5D", L"ed-prev-word"},
        {L"\\e[3~", L"ed-delete-next-char"}};
    libedit.el_wset(edit, EL_EDITOR, L"emacs");
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        libedit.el_wset(edit, EL_BIND, usual[i][0], usual[i][1], NULL);
    libedit.el_source(edit, NULL);
    libedit.el_wset(edit, EL_EDITMODE, 1);
    libedit.el_wset(edit, EL_ADDFN, L"guestroom-act", L"", act);
    libedit.el_wset(edit, EL_BIND, L"\\036", L"guestroom-act", NULL);
    libedit.el_wset(edit, EL_BIND, L"-a", L"\\036", L"guestroom-act", NULL);
    libedit.el_wset(edit, EL_BIND, L"^V", L"ed-unassigned", NULL);
}

static void set_up(struct line_editor *editor) {
    EditLine *edit = editor->edit;
    libedit.el_wset(edit, EL_CLIENTDATA, editor);
    libedit.el_wset(edit, EL_PROMPT, give_prompt);
    libedit.el_wset(edit, EL_GETCFN, give_key);
    libedit.el_wset(edit, EL_HIST, libedit.history_w, editor->history);
    bind_keys(edit);
    /* Between lines too, so that what is typed ahead is neither shown nor changed. */
    static const wchar_t *const modes[] = {L"-d", L"-x"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        libedit.el_wset(edit, EL_SETTY, modes[i], L"-icanon", L"-echo", L"-isig", L"-iexten",
                        L"-icrnl", L"-inlcr", NULL);

    libedit.history_w(editor->history, &(HistEventW){0}, H_SETSIZE, TYPED_LINES_MOST);
    libedit.history_w(editor->history, &(HistEventW){0}, H_SETUNIQUE, 1);
    AUTO_STRINGS struct string_list lines = {0};
    typed_lines_load(editor->history_file, &lines);
    for (size_t i = 0; i < lines.count; i++)
        remember(editor, lines.items[i]);
}

/* Whatever LANG says, since all that is printed is UTF-8 too. */
static locale_t utf8_locale(void) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return locale ? locale : newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
}

struct line_input *line_editor_open(const struct line_hooks *hooks, const char *history_file) {
    if (!os_is_terminal(stdin) || !output_is_live(stdout) || !output_is_live(stderr))
        return NULL;
    locale_t locale = libedit_load() ? utf8_locale() : (locale_t)0;
    if (!locale || !keyboard_open()) {
        output_warning("line editing needs libedit and a UTF-8 locale; going on without it");
        if (locale)
            freelocale(locale);
        return NULL;
    }
    uselocale(locale);
    struct line_editor *editor = memory_alloc(sizeof *editor);
    *editor = (struct line_editor){.input = {run, wake, hide, lend, close_editor},
                                   .hooks = *hooks,
                                   .locale = locale,
                                   .edit = libedit.el_init("guestroom", stdin, stdout, stderr),
                                   .history = libedit.history_winit(),
                                   .history_file = text_copy(history_file)};
    if (!editor->edit || !editor->history)
        abort();
    set_up(editor);
    keyboard_begin();
    return &editor->input;
}
