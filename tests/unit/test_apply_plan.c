/* What a plan makes of each path, given only a folder and edits. */
#include "tests/unit/two_trees.h"

#include "base/file_system.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/apply/plan.h"

#define BASE "1\n2\n3\n4\n5\n"
#define TOP_CHANGED "one\n2\n3\n4\n5\n"
#define TOP_CHANGED_OTHERWISE "uno\n2\n3\n4\n5\n"
#define END_CHANGED "1\n2\n3\n4\nfive\n"

struct fixture {
    void *scratch;
    char *root;
    struct dir *top;
    struct edits *edits;
    struct plan plan;
    struct edits *journal;
    struct apply_record record;
    struct buffer result;
    struct error err;
};

/* A version is NULL for none, "->TARGET" for a link, or a file's text, after '*' if executable. */
struct change {
    const char *path;
    const char *before;
    const char *after;
};

static int set_up(void **state) {
    struct fixture *f = *state = memory_alloc(sizeof *f);
    if (scratch_setup(&f->scratch) != 0)
        return -1;
    f->root = path_join(f->scratch, "project");
    f->top = folder_make(f->root, &f->err) ? dir_open(f->root) : NULL;
    return f->top ? 0 : -1;
}

static void drop_plan(struct fixture *f) {
    plan_free(&f->plan);
    edits_release(&f->edits);
    edits_release(&f->journal);
}

static int tear_down(void **state) {
    AUTO_FREE struct fixture *f = *state;
    drop_plan(f);
    apply_record_clear(&f->record);
    buffer_free(&f->result);
    dir_close(f->top);
    free(f->root);
    return scratch_teardown(&f->scratch);
}

static struct file_version store(struct fixture *f, struct edits_writer *writer, const char *text) {
    if (!text)
        return (struct file_version){0};
    bool is_link = text_starts_with(text, "->");
    struct file_version version = {.kind = is_link ? FILE_LINK : FILE_REGULAR,
                                   .executable = *text == '*'};
    text += is_link ? 2 : version.executable;
    struct span unread = {text, strlen(text)};
    struct reader bytes = reader_from_span(&unread);
    assert_true(edits_writer_store(writer, &bytes, &version, &f->err));
    return version;
}

static void plan_edits(struct fixture *f, enum plan_kind kind, const char *journal_name) {
    AUTO_FREE char *path = path_join(f->scratch, journal_name);
    assert_true(plan_make(f->top, f->edits, kind, kind == PLAN_REVERSE ? &f->record : NULL, path,
                          &f->plan, &f->err));
    assert_true(edits_open(path, &f->journal, &f->err));
    assert_int_equal(f->journal->change_count, f->plan.acting);
}

static void plan_changes(struct fixture *f, enum plan_kind kind, const struct change *changes) {
    AUTO_FREE char *path = path_join(f->scratch, "edits");
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    drop_plan(f);
    assert_true(edits_writer_open(path, &writer, &f->err));
    for (; changes->path; changes++) {
        struct file_version before = store(f, writer, changes->before);
        struct file_version after = store(f, writer, changes->after);
        edits_writer_add(writer, changes->path, &before, &after);
    }
    assert_true(edits_writer_finish(writer, &f->err) && edits_open(path, &f->edits, &f->err));
    plan_edits(f, kind, "journal");
}

#define PLAN(f, kind, ...) plan_changes(f, kind, (const struct change[]){__VA_ARGS__, {0}})

static void plan_reversal(struct fixture *f) {
    plan_record(&f->plan, &f->record);
    struct edits *journal = STEAL(f->journal);
    drop_plan(f);
    f->edits = journal;
    plan_edits(f, PLAN_REVERSE, "reversal");
}

static const struct step *step_of(const struct fixture *f, const char *path) {
    const struct edit *edit = edits_lookup(f->edits, path);
    assert_non_null(edit);
    return &f->plan.steps[edit - f->edits->changes];
}

/* What the journal says that the path becomes. */
static const char *result_of(struct fixture *f, const char *path) {
    const struct edit *edit = edits_lookup(f->journal, path);
    if (!edit || edit->after.kind == FILE_NONE)
        return edit ? "deleted" : "untouched";
    buffer_free(&f->result);
    buffer_add_text(&f->result, edit->after.kind == FILE_LINK ? "->" : "");
    assert_true(file_version_load(f->journal, &edit->after, &f->result, &f->err));
    return buffer_text(&f->result);
}

static void expect(struct fixture *f, const char *path, enum step_outcome outcome,
                   const char *result) {
    assert_int_equal(step_of(f, path)->outcome, outcome);
    assert_string_equal(result_of(f, path), result);
}

static void expect_conflict(struct fixture *f, const char *path, const char *cause) {
    expect(f, path, STEP_CONFLICT, "untouched");
    assert_contains(step_of(f, path)->note, cause);
}

static void write_with_mode(const struct fixture *f, const char *name, uint32_t mode) {
    if (!file_modes_are_kept())
        skip();
    tree_write(f->root, name, BASE);
    assert_true(dir_set_mode(f->top, name, mode));
}

static void make_link(const struct fixture *f, const char *name, const char *target) {
    if (!dir_make_link(f->top, name, target))
        skip();
}

static void edits_to_untouched_files_are_taken_and_the_folder_stays_as_it_is(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "changed", BASE);
    tree_write(f->root, "gone", BASE);
    PLAN(f, PLAN_APPLY, {"changed", BASE, TOP_CHANGED}, {"gone", BASE, NULL}, {"d/new", NULL, ""});
    expect(f, "changed", STEP_TAKEN, TOP_CHANGED);
    expect(f, "gone", STEP_TAKEN, "deleted");
    expect(f, "d/new", STEP_TAKEN, "");
    assert_true(tree_holds(f->root, "changed", BASE) && tree_holds(f->root, "gone", BASE));
    assert_false(tree_has(f->root, "d"));
}

static void edits_that_are_there_already_need_nothing(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "changed", TOP_CHANGED);
    PLAN(f, PLAN_APPLY, {"changed", BASE, TOP_CHANGED}, {"gone", BASE, NULL});
    expect(f, "changed", STEP_NOTHING, "untouched");
    expect(f, "gone", STEP_NOTHING, "untouched");
}

static void changes_to_different_lines_are_merged(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "a", END_CHANGED);
    PLAN(f, PLAN_APPLY, {"a", BASE, TOP_CHANGED});
    expect(f, "a", STEP_MERGED, "one\n2\n3\n4\nfive\n");
    assert_null(step_of(f, "a")->note);
}

static void plan_clashes(struct fixture *f, enum plan_kind kind) {
    tree_write(f->root, "lines", TOP_CHANGED_OTHERWISE);
    tree_write(f->root, "added", "yours\n");
    tree_write(f->root, "you-changed", END_CHANGED);
    PLAN(f, kind, {"lines", BASE, TOP_CHANGED}, {"added", NULL, "theirs\n"},
         {"you-changed", BASE, NULL}, {"you-deleted", BASE, TOP_CHANGED});
}

static void each_conflict_names_its_cause(void **state) {
    struct fixture *f = *state;
    plan_clashes(f, PLAN_APPLY);
    expect_conflict(f, "lines", "the same lines");
    expect_conflict(f, "added", "you both added it");
    expect_conflict(f, "you-changed", "the agent deleted it");
    expect_conflict(f, "you-deleted", "you deleted it");
}

static void markers_drop_nobodys_work(void **state) {
    struct fixture *f = *state;
    plan_clashes(f, PLAN_MARKERS);
    assert_string_equal(step_of(f, "lines")->note, "has conflict markers");
    assert_contains(result_of(f, "lines"), "uno\n=======\none\n>>>>>>>");
    assert_contains(result_of(f, "added"), "yours\n=======\ntheirs\n>>>>>>>");
    expect(f, "you-changed", STEP_NOTHING, "untouched");
    assert_contains(step_of(f, "you-changed")->note, "yours stays");
    expect(f, "you-deleted", STEP_TAKEN, TOP_CHANGED);
}

static void a_reversal_restores_what_was_found_and_not_the_base(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "d/merged", END_CHANGED);
    PLAN(f, PLAN_APPLY, {"absent", BASE, NULL}, {"d/e/new", NULL, BASE},
         {"d/merged", BASE, TOP_CHANGED});
    tree_write(f->root, "d/merged", result_of(f, "d/merged"));
    tree_write(f->root, "d/e/new", BASE);
    plan_reversal(f);
    expect(f, "d/merged", STEP_TAKEN, END_CHANGED);
    expect(f, "d/e/new", STEP_TAKEN, "deleted");
    /* d was there before, and d/e was not. */
    assert_int_equal(step_of(f, "d/e/new")->depth_kept, 1);
}

static void a_reversal_merges_nothing(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "changed", BASE);
    tree_write(f->root, "gone", BASE);
    PLAN(f, PLAN_APPLY, {"changed", BASE, TOP_CHANGED}, {"gone", BASE, NULL});
    tree_write(f->root, "changed", "one\n2\n3\n4\nfive\n");
    tree_write(f->root, "gone", "back\n");
    plan_reversal(f);
    expect_conflict(f, "changed", "changed after the apply");
    expect_conflict(f, "gone", "made anew after the apply");
}

static void a_folder_gives_way_to_a_file_only_if_all_in_it_is_deleted(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "d/a", BASE);
    PLAN(f, PLAN_APPLY, {"d", NULL, "file\n"}, {"d/a", BASE, NULL});
    expect(f, "d", STEP_TAKEN, "file\n");

    tree_write(f->root, "d/yours", BASE);
    PLAN(f, PLAN_MARKERS, {"d", NULL, "file\n"}, {"d/a", BASE, NULL});
    expect_conflict(f, "d", "holds yours");
}

static void a_file_gives_way_to_a_folder_only_if_it_is_deleted(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "d", BASE);
    PLAN(f, PLAN_APPLY, {"d", BASE, NULL}, {"d/a", NULL, BASE});
    expect(f, "d/a", STEP_TAKEN, BASE);

    tree_write(f->root, "d", END_CHANGED);
    PLAN(f, PLAN_MARKERS, {"d", BASE, NULL}, {"d/a", NULL, BASE});
    expect_conflict(f, "d/a", "d is a file here");
}

static void a_file_keeps_its_mode_but_for_a_changed_executable_bit(void **state) {
    struct fixture *f = *state;
    write_with_mode(f, "private", 0600);
    write_with_mode(f, "gains", 0640);
    write_with_mode(f, "loses", 0750);
    write_with_mode(f, "you-set-it", 0700);
    PLAN(f, PLAN_APPLY, {"private", BASE, TOP_CHANGED}, {"gains", BASE, "*" BASE},
         {"loses", "*" BASE, BASE}, {"you-set-it", BASE, TOP_CHANGED}, {"new", NULL, "*" BASE});
    assert_int_equal(step_of(f, "private")->mode, 0600);
    expect(f, "gains", STEP_TAKEN, BASE);
    assert_int_equal(step_of(f, "gains")->mode, 0750);
    assert_int_equal(step_of(f, "loses")->mode, 0640);
    assert_int_equal(step_of(f, "you-set-it")->mode, 0700);
    assert_int_equal(step_of(f, "new")->mode, 0);
    assert_true(step_of(f, "new")->result.executable);
}

static void a_deleted_file_comes_back_with_its_mode(void **state) {
    struct fixture *f = *state;
    write_with_mode(f, "a", 0604);
    PLAN(f, PLAN_APPLY, {"a", BASE, NULL});
    assert_true(dir_remove_file(f->top, "a"));
    plan_reversal(f);
    expect(f, "a", STEP_TAKEN, BASE);
    assert_int_equal(step_of(f, "a")->mode & 0777, 0604);
}

static void a_link_is_replaced_but_never_merged_or_followed(void **state) {
    struct fixture *f = *state;
    tree_write(f->root, "real/a", BASE);
    make_link(f, "untouched", "old");
    make_link(f, "moved", "yours");
    make_link(f, "alias", "real");
    PLAN(f, PLAN_MARKERS, {"untouched", "->old", "->new"}, {"moved", "->old", "->new"},
         {"alias/a", BASE, TOP_CHANGED}, {"real/a", BASE, "->elsewhere"});
    expect(f, "untouched", STEP_TAKEN, "->new");
    expect(f, "real/a", STEP_TAKEN, "->elsewhere");
    expect_conflict(f, "moved", "a link or a very large file can't be merged");
    expect_conflict(f, "alias/a", "alias is a link here");
}

#define plan_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        plan_test(edits_to_untouched_files_are_taken_and_the_folder_stays_as_it_is),
        plan_test(edits_that_are_there_already_need_nothing),
        plan_test(changes_to_different_lines_are_merged),
        plan_test(each_conflict_names_its_cause),
        plan_test(markers_drop_nobodys_work),
        plan_test(a_reversal_restores_what_was_found_and_not_the_base),
        plan_test(a_reversal_merges_nothing),
        plan_test(a_folder_gives_way_to_a_file_only_if_all_in_it_is_deleted),
        plan_test(a_file_gives_way_to_a_folder_only_if_it_is_deleted),
        plan_test(a_file_keeps_its_mode_but_for_a_changed_executable_bit),
        plan_test(a_deleted_file_comes_back_with_its_mode),
        plan_test(a_link_is_replaced_but_never_merged_or_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
