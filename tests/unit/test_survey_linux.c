#include "tests/unit/two_trees.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/select/survey.h"

#include <inttypes.h>
#include <sys/mman.h>

/* A file that is younger is looked at again in any case. */
enum { SETTLED_MS = 60 };

struct peer {
    struct project project;
    struct string_list includes;
    struct survey_memory *memory;
    struct mirror mirror;
};

static void peer_free(struct peer *peer) {
    survey_memory_release(&peer->memory);
    mirror_clear(&peer->mirror);
    string_list_free(&peer->includes);
    dir_close(peer->project.top);
    free(peer->project.root);
}

static void shell(const struct peer *peer, const char *script) {
    AUTO_FREE char *line =
        text_format("cd '%s' && { %s; } 2>/dev/null", peer->project.root, script);
    assert_int_not_equal(system(line), -1); /* NOLINT(cert-env33-c) */
}

static struct peer peer_new(const char *scratch) {
    struct peer peer = {{.root = path_join(scratch, "project")}, .memory = survey_memory_new(true)};
    tree_write(peer.project.root, "a/b/f", "one");
    tree_write(peer.project.root, "c/f", "two");
    peer.project.top = dir_open(peer.project.root);
    return peer;
}

static char *describe(const struct survey *survey, const struct mirror *mirror) {
    struct buffer text = {0};
    buffer_format(&text, "%" PRIu64 " files, %" PRIu64 " bytes, %zu unmatched\n", survey->files,
                  survey->bytes, survey->unmatched_includes.count);
    for (size_t i = 0; i < survey->to_send.count; i++)
        buffer_format(&text, "send %s\n", survey->to_send.files[i].path);
    for (size_t i = 0; i < survey->kept_count; i++)
        buffer_format(&text, "keep %s: %s\n", survey->kept[i].path, survey->kept[i].reason);
    for (size_t i = 0; i < mirror_count(mirror); i++)
        if (!mirror_at(mirror, i)->shared && mirror_at(mirror, i)->kind != FILE_NONE)
            buffer_format(&text, "delete %s\n", mirror_path(mirror, mirror_at(mirror, i)));
    AUTO_FREE char *rules = json_dumps(survey->ignore_rules, JSON_SORT_KEYS);
    buffer_add_text(&text, rules);
    return buffer_take(&text);
}

static void record_upload(struct peer *peer, const struct survey *survey) {
    for (size_t i = 0; i < mirror_count(&peer->mirror); i++)
        if (!mirror_at(&peer->mirror, i)->shared)
            mirror_entry_reset(mirror_at(&peer->mirror, i), FILE_NONE);
    for (size_t i = 0; i < survey->to_send.count; i++) {
        const struct listed_file *file = &survey->to_send.files[i];
        struct mirror_entry *entry = mirror_put(&peer->mirror, file->path);
        entry->kind = (uint8_t)file->stamp.kind;
        entry->stamp = mirror_stamp(&file->stamp, survey->started_ms);
        entry->shared = true;
    }
}

/* Without a `memory` it walks, and leaves the mirror alone. */
static char *look(struct peer *peer, struct survey_memory *memory) {
    AUTO_MIRROR struct mirror copy = {0};
    buffer_add(&copy.entries, peer->mirror.entries.data, peer->mirror.entries.size);
    buffer_add(&copy.slots, peer->mirror.slots.data, peer->mirror.slots.size);
    buffer_add(&copy.paths, peer->mirror.paths.data, peer->mirror.paths.size);
    struct mirror *mirror = memory ? &peer->mirror : &copy;
    AUTO_SURVEY struct survey survey = {0};
    struct error err;
    if (!survey_changes(&peer->project, &peer->includes, memory, mirror, &survey, &err))
        return text_copy(err.message);
    char *text = describe(&survey, mirror);
    if (memory)
        record_upload(peer, &survey);
    return text;
}

static bool agrees_with_walk(struct peer *peer) {
    os_sleep_ms(SETTLED_MS);
    AUTO_FREE char *walked = look(peer, NULL);
    AUTO_FREE char *recalled = look(peer, peer->memory);
    if (!text_equal(walked, recalled))
        print_message("A walk gives\n%s\nand notices give\n%s\n", walked, recalled);
    return text_equal(walked, recalled);
}

static void overflow_the_queue(const struct peer *peer) {
    AUTO_BUFFER struct buffer most = {0};
    struct error err;
    assert_true(file_read("/proc/sys/fs/inotify/max_queued_events", 64, &most, &err));
    AUTO_FREE char *path = path_join(peer->project.root, "noise");
    /* Two kinds of notice take turns, so the kernel can't merge them. */
    for (long i = SMALLER(strtol(most.data, NULL, 10), 100000) / 2; i >= 0; i--) {
        AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
        assert_true(os_set_mtime(fd, i));
    }
}

static void edit_at_random(struct peer *peer, unsigned *seed) {
    static const char *const folders[] = {".", "a", "a/b", "a/b/d", "c", "c/e", "g"};
    static const char *const names[] = {"f", "h", "x.o", ".env"};
    /* With two folders and two files. */
    static const char *const edits[] = {
        "mkdir -p $d; echo $$ >> $f",
        "mkdir -p $d; echo $$ >> $f",
        "echo $$ >> $f",
        "rm $f",
        "mv $f $g",
        "chmod +x $f",
        "ln -s f $f",
        "ln $f $g; echo $$ >> $g",
        "[ $d = . ] || rm -r $d",
        "[ $d = . ] || { cd $d && rm -r \"$PWD\" && mkdir \"$PWD\" && echo $$ > \"$PWD/f\"; }",
        "mv -T $d $e",
        "mv $d ../away$$; mkdir -p $d",
        "echo '*.o' > $d/.gitignore",
        "echo 'b\n!*.o' > $d/.gitignore",
        "echo 'h' > $d/.guestroomignore",
        "rm $d/.gitignore $d/.guestroomignore",
        "git init -q $d",
        "rm -rf $d/.git",
        "git add -f $f",
        "git rm -q --cached $f",
        "echo ${f##*/} > $d/.git/info/exclude",
        "echo ${f##*/} > ../rules; git config core.excludesFile \"$PWD/../rules\"",
    };
#define ANY(array) (array)[(size_t)rand_r(seed) % COUNT_OF(array)]
    const char *parts[] = {ANY(folders), ANY(folders), ANY(names), ANY(names), ANY(edits)};
    AUTO_FREE char *script = text_format("d=%s e=%s; f=$d/%s g=$e/%s; %s", parts[0], parts[1],
                                         parts[2], parts[3], parts[4]);
    int dice = rand_r(seed) % 40;
    if (dice == 0)
        overflow_the_queue(peer);
    if (dice == 1)
        string_list_add(&peer->includes, ANY(names));
    /* As a run's edits do. */
    if (dice > 34) {
        AUTO_FREE char *path = path_join(*parts[0] == '.' ? "" : parts[0], parts[2]);
        mirror_entry_reset(mirror_put(&peer->mirror, path), FILE_REGULAR);
    } else {
        shell(peer, script);
    }
}

static void notices_give_what_a_walk_gives(void **state) {
    const char *asked = getenv("SURVEY_SEED");
    unsigned seed = asked ? (unsigned)strtoul(asked, NULL, 10) : 1;
    struct peer peer = peer_new(*state);
    shell(&peer, "git init -q");
    for (int round = 0; round < 80; round++) {
        assert_true(agrees_with_walk(&peer));
        for (int edits = rand_r(&seed) % 8; edits > 0; edits--)
            edit_at_random(&peer, &seed);
    }
    peer_free(&peer);
}

static void a_write_through_a_mapping_is_found_once_it_is_unmapped(void **state) {
    struct peer peer = peer_new(*state);
    AUTO_FREE char *path = path_join(peer.project.root, "a/b/f");
    int fd = os_open(path, OPEN_UPDATE);
    char *bytes = mmap(NULL, 3, PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    assert_true(agrees_with_walk(&peer));
    *bytes = 'x';
    /* Which shows that the folder is not listed, unless this file system is not watched. */
    bool was_missed = !agrees_with_walk(&peer);
    munmap(bytes, 3);
    assert_true(agrees_with_walk(&peer));
    peer_free(&peer);
    if (!was_missed)
        skip();
}

static void a_file_with_a_name_elsewhere_is_looked_at_each_time(void **state) {
    struct peer peer = peer_new(*state);
    shell(&peer, "ln a/b/f ../other");
    assert_true(agrees_with_walk(&peer) && agrees_with_walk(&peer));
    shell(&peer, "echo more >> ../other");
    assert_true(agrees_with_walk(&peer));
    peer_free(&peer);
}

static void a_change_after_an_overflow_is_found(void **state) {
    struct peer peer = peer_new(*state);
    assert_true(agrees_with_walk(&peer));
    overflow_the_queue(&peer);
    shell(&peer, "echo more >> a/b/f");
    assert_true(agrees_with_walk(&peer));
    peer_free(&peer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(notices_give_what_a_walk_gives),
        scratch_test(a_write_through_a_mapping_is_found_once_it_is_unmapped),
        scratch_test(a_file_with_a_name_elsewhere_is_looked_at_each_time),
        scratch_test(a_change_after_an_overflow_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
