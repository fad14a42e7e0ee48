#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/os/windows/win32.h"
#include "base/remove.h"
#include "base/text.h"

#include <errno.h>

static void put(const struct dir *dir, const char *name, const char *content) {
    int fd = dir_create_file(dir, name, 0644);
    assert_true(fd >= 0 && os_write(fd, content, strlen(content)));
    close(fd);
}

static void assert_holds(int fd, const char *expected) {
    char content[64] = "";
    size_t size = 0;
    assert_true(os_read_at(fd, content, sizeof content - 1, 0, &size));
    assert_string_equal(content, expected);
    close(fd);
}

static void assert_refused(bool done, int cause) {
    assert_int_equal(errno, cause);
    assert_false(done);
}

static void bytes_and_names_come_back_as_they_were_written(void **state) {
    struct dir *dir = dir_open(*state);
    put(dir, "héllo 😀.txt", "a\nb\r\n\x1A!");

    struct string_list names = {0};
    assert_true(folder_list(*state, &names, &(struct error){0}));
    assert_int_equal(names.count, 1);
    assert_string_equal(names.items[0], "héllo 😀.txt");
    assert_holds(dir_open_file(dir, names.items[0]), "a\nb\r\n\x1A!");
    string_list_free(&names);
    dir_close(dir);
}

static void a_name_is_never_a_device_a_stream_or_a_path(void **state) {
    struct dir *dir = dir_open(*state);
    put(dir, "file", "");
    assert_true(dir_make_child(dir, "inner"));
    struct dir *inner = dir_open_child(dir, "inner");

    const char *names[] = {"nul", "aux.txt", "file:stream", "file.", "..\\out", "..", NULL};
    for (const char **name = names; *name; name++) {
        assert_refused(dir_create_file(inner, *name, 0644) >= 0, EINVAL);
        assert_refused(dir_make_child(inner, *name), EINVAL);
        assert_refused(dir_rename(dir, "file", inner, *name), EINVAL);
    }
    assert_refused(dir_open_file(inner, "..\\file") >= 0, ENOENT);
    assert_refused(dir_open_child(inner, ".."), ENOENT);
    assert_refused(dir_create_file(dir, "FILE", 0644) >= 0, EEXIST);
    assert_true(dir_rename(dir, "file", inner, "null"));
    dir_close(inner);
    dir_close(dir);
}

static void a_file_that_another_program_called_nul_can_be_removed(void **state) {
    char *path = text_format("\\\\?\\%s\\nul", (char *)*state);
    char *native = backslashed(path);
    wchar_t *wide = wide_text(native);
    CloseHandle(CreateFileW(wide, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL));

    struct dir *dir = dir_open(*state);
    struct file_stamp stamp;
    assert_true(dir_stat(dir, "nul", &stamp) && stamp.kind == FILE_REGULAR);
    assert_true(dir_remove_file(dir, "nul"));
    assert_refused(dir_stat(dir, "nul", &stamp), ENOENT);
    dir_close(dir);
    free(wide);
    free(native);
    free(path);
}

static void a_path_may_be_longer_than_260_characters(void **state) {
    char *folder = text_format("%s/%0200d/%0200d", (char *)*state, 1, 2);
    char *path = path_join(folder, "file");
    struct error err = {0};
    assert_true(folder_make(folder, &err) && file_replace(path, "x", 1, SURVIVE_POWER_CUT, &err));
    assert_true(file_replace(path, "deep", 4, SURVIVE_CRASH, &err));
    assert_holds(os_open(path, OPEN_READ), "deep");
    free(path);
    free(folder);
}

static void a_link_keeps_its_target_and_is_not_followed(void **state) {
    struct dir *dir = dir_open(*state);
    assert_true(dir_make_child(dir, "folder") && dir_make_link(dir, "link", "folder"));
    put(dir, "lookalike", "!<symlink>folder");

    struct file_stamp stamp;
    assert_true(dir_stat(dir, "link", &stamp) && stamp.kind == FILE_LINK);
    assert_true(dir_stat(dir, "lookalike", &stamp) && stamp.kind == FILE_REGULAR);
    char *target = dir_read_link(dir, "link");
    assert_string_equal(target, "folder");
    assert_refused(dir_open_child(dir, "link"), ENOTDIR);
    assert_refused(dir_open_file(dir, "link") >= 0, ELOOP);
    free(target);
    dir_close(dir);
}

static void a_junction_is_a_link_and_removing_it_spares_its_target(void **state) {
    struct dir *dir = dir_open(*state);
    assert_true(dir_make_child(dir, "folder"));
    struct dir *folder = dir_open_child(dir, "folder");
    put(folder, "precious", "kept");
    char *native = backslashed(*state);
    char *command = text_format("mklink /J \"%s\\junction\" \"%s\\folder\" >nul", native, native);
    struct file_stamp stamp;
    bool made = system(command) == 0 && dir_stat(dir, "junction", &stamp);
    if (made) {
        assert_int_equal(stamp.kind, FILE_LINK);
        assert_refused(dir_open_child(dir, "junction"), ENOTDIR);
        assert_true(remove_tree_at(dir, "junction"));
        assert_holds(dir_open_file(folder, "precious"), "kept");
    }
    free(command);
    free(native);
    dir_close(folder);
    dir_close(dir);
    if (!made)
        skip(); /* Wine 8 has no junctions. */
}

static void a_read_only_file_can_be_removed(void **state) {
    struct dir *dir = dir_open(*state);
    close(dir_create_file(dir, "object", 0444));
    struct file_stamp stamp;
    assert_true(dir_stat(dir, "object", &stamp) && stamp.mode == 0444);
    assert_true(dir_remove_file(dir, "object"));
    dir_close(dir);
}

static void work_at_an_offset_leaves_the_position_alone(void **state) {
    int fd = os_open_scratch(*state);
    char byte = 0;
    size_t size = 0;
    assert_true(os_write(fd, "abcd", 4) && os_write_at(fd, "X", 1, 1) && os_write(fd, "e", 1));
    assert_true(os_read_at(fd, &byte, 1, 0, &size) && os_write(fd, "f", 1));
    assert_holds(fd, "aXcdef");
}

static void a_lock_keeps_out_a_second_locker_but_no_reader(void **state) {
    char *path = path_join(*state, "lock");
    int first = os_open(path, OPEN_UPDATE);
    int second = os_open(path, OPEN_UPDATE);
    assert_true(os_write(first, "7", 1) && os_lock(first, false));
    assert_refused(os_lock(second, false), EWOULDBLOCK);
    assert_holds(os_open(path, OPEN_READ), "7");
    close(first);
    assert_true(os_lock(second, true));
    close(second);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(bytes_and_names_come_back_as_they_were_written),
        scratch_test(a_name_is_never_a_device_a_stream_or_a_path),
        scratch_test(a_file_that_another_program_called_nul_can_be_removed),
        scratch_test(a_path_may_be_longer_than_260_characters),
        scratch_test(a_link_keeps_its_target_and_is_not_followed),
        scratch_test(a_junction_is_a_link_and_removing_it_spares_its_target),
        scratch_test(a_read_only_file_can_be_removed),
        scratch_test(work_at_an_offset_leaves_the_position_alone),
        scratch_test(a_lock_keeps_out_a_second_locker_but_no_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
