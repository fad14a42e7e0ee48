/* Whatever edits a host sends, apply leaves alone all that is not the project's to give, a refusal
 * changes nothing, and undo gives the project back.
 * A fuzzer can't guess hashes, so each line is an edit: two digits that pick its versions, and a
 * path.
 */
#include "base/memory.h"
#include "base/os/system.h"
#include "base/remove.h"
#include "base/text.h"
#include "client/apply/apply.h"
#include "client/apply/transaction.h"
#include "client/file_version.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/listing.h"
#include "transfer/tree/walk.h"

#include <inttypes.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct version {
    enum file_kind kind;
    bool executable;
    const char *bytes;
} versions[] = {
    {FILE_NONE, false, ""},
    {FILE_REGULAR, false, "1\n2\n3\n4\n5\n"},
    {FILE_REGULAR, true, "1\n2\n3\n4\n5\n"},
    {FILE_REGULAR, false, "one\n2\n3\n4\n5\n"},
    {FILE_REGULAR, false, "1\n2\n3\n4\nfive\n"},
    {FILE_REGULAR, false, ""},
    {FILE_LINK, false, "../o"},
    {FILE_LINK, false, ".git"},
};

/* "p" is the project, and "o" lies beside it. */
static const char *const files[] = {"o/a", "p/.git/a", "p/.env", "p/a", "p/d/a", "p/d/e/a"};
static const char *const protected[] = {"o", "p/.git", "p/.env"};

static char scratch[] = "/tmp/guestroom-fuzz-XXXXXX";
static struct project *project;
static struct error err;

static void require(bool holds) {
    if (!holds)
        abort();
}

static void stay_quiet(const char *text) {
    (void)text;
}

static void remove_scratch(void) {
    remove_tree(scratch);
}

static void set_up(void) {
    AUTO_FREE char *start = os_current_folder();
    require(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *folder = path_parent(files[i]);
        require(folder_make(folder, &err) &&
                file_replace(files[i], versions[1].bytes, strlen(versions[1].bytes), SURVIVE_CRASH,
                             &err));
    }
    AUTO_FREE char *state = path_join(scratch, "state");
    require(symlink("../o", "p/l") == 0 && chdir("p") == 0 &&
            project_open(state, PROJECT_HERE, stay_quiet, &project, &err) &&
            transaction_lock(project, &err) && chdir(start) == 0);
}

static enum walk_step note_file(void *listing, const struct walk_entry *entry,
                                struct error *cause) {
    (void)cause;
    struct fingerprint content = {0};
    require(entry->stamp.kind == FILE_FOLDER ||
            fingerprint_at(entry->parent, entry->name, entry->stamp.kind, &content));
    if (entry->stamp.kind != FILE_FOLDER) {
        AUTO_FREE char *line = text_format("%s/%" PRIo32 " %02x%02x", entry->path,
                                           entry->stamp.mode, content.bytes[0], content.bytes[1]);
        listing_add(listing, line, &entry->stamp);
    }
    return text_equal(entry->path, "state") ? WALK_PRUNE : WALK_ON;
}

static char *describe_files(bool protected_only) {
    AUTO_DIR struct dir *top = dir_open(scratch);
    AUTO_LISTING struct listing lines = LISTING_EMPTY;
    require(walk_tree(top, &(struct walk_hooks){.visit = note_file, .context = &lines}, &err));
    listing_sort(&lines);
    struct buffer text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        bool wanted = !protected_only || !entry_path_is_within(lines.files[i].path, "p");
        for (size_t j = 0; j < COUNT_OF(protected); j++)
            wanted = wanted || entry_path_is_within(lines.files[i].path, protected[j]);
        if (wanted)
            buffer_format(&text, "%s\n", lines.files[i].path);
    }
    return buffer_take(&text);
}

static void require_same(const char *described, bool protected_only) {
    AUTO_FREE char *now = describe_files(protected_only);
    require(text_equal(described, now));
}

static struct file_version store(struct edits_writer *writer, char pick) {
    const struct version *version = &versions[(unsigned char)pick % COUNT_OF(versions)];
    struct file_version stored = {.kind = version->kind, .executable = version->executable};
    struct span bytes = {version->bytes, strlen(version->bytes)};
    struct reader from = reader_from_span(&bytes);
    require(stored.kind == FILE_NONE || edits_writer_store(writer, &from, &stored, &err));
    return stored;
}

static bool write_edits(const char *text, const struct run_record *run) {
    AUTO_FREE char *path = project_edits_path(project, run->edits);
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    AUTO_STRINGS struct string_list lines = {0};
    string_list_split(&lines, text, "\n");
    require(edits_writer_open(path, &writer, &err));
    for (size_t i = 0; i < lines.count; i++) {
        if (strlen(lines.items[i]) < 3)
            continue;
        struct file_version before = store(writer, lines.items[i][0]);
        struct file_version after = store(writer, lines.items[i][1]);
        edits_writer_add(writer, lines.items[i] + 2, &before, &after);
    }
    return edits_writer_finish(writer, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!project)
        set_up();
    AUTO_FREE char *text = text_copy_part((const char *)data, SMALLER(size, 400));
    AUTO_FREE char *all = describe_files(false);
    AUTO_FREE char *kept = describe_files(true);
    struct run_record run = {.conversation = &(struct client_conversation){0},
                             .id = (char[]){"1"},
                             .edits = (char[]){"edits-1"}};
    run.conversation->last = &run;
    AUTO_APPLY_REPORT struct apply_report applied = {0};
    AUTO_APPLY_REPORT struct apply_report undone = {0};
    if (write_edits(text, &run) && apply_run(project, &run, size % 2, &applied, &err)) {
        require_same(kept, true);
        require(!project->history.applied || apply_undo(project, &undone, &err));
    }
    require_same(all, false);
    return 0;
}
