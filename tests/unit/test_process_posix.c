#include "tests/unit/unit.h"

#include "base/os/posix/descriptor.h"
#include "base/os/process.h"
#include "base/units.h"
#include "sandbox/options.h"

#include <signal.h>

enum { FOREVER_MS = 60 * 1000 };

static struct buffer streams[2];
static struct process *process;

static void collect(void *context, enum process_stream stream, const char *bytes, size_t size) {
    (void)context;
    buffer_add(&streams[stream], bytes, size);
}

static int forget(void **state) {
    (void)state;
    process_free(STEAL(process));
    buffer_free(&streams[PROCESS_STDOUT]);
    buffer_free(&streams[PROCESS_STDERR]);
    return 0;
}

static void start(const char *script, struct process_spec spec) {
    struct string_list arguments = {0};
    ADD_WORDS(&arguments, "/bin/sh", "-c", script);
    spec.arguments = &arguments;
    spec.environment = &(struct string_list){0};
    struct error err;
    assert_true(process_new(&process, &err) && process_start(process, &spec, &err));
    string_list_free(&arguments);
}

static int finish(void) {
    int exit_code;
    while (!process_wait(process, FOREVER_MS, collect, NULL, &exit_code))
        continue;
    return exit_code;
}

TEST(input_larger_than_a_pipe_comes_back_whole_and_apart_from_errors) {
    struct buffer input = {0};
    for (int i = 0; input.size < 2 * MB; i++)
        buffer_format(&input, "%d\n", i);
    start("cat; echo done >&2; exit 3", (struct process_spec){.input = &input});
    assert_int_equal(finish(), 3);
    assert_string_equal(buffer_text(&streams[PROCESS_STDOUT]), input.data);
    assert_string_equal(buffer_text(&streams[PROCESS_STDERR]), "done\n");
    buffer_free(&input);
}

TEST(a_child_that_keeps_the_pipe_open_does_not_hold_up_the_end) {
    start("sleep 600 & echo last", (struct process_spec){0});
    assert_int_equal(finish(), 0);
    assert_string_equal(buffer_text(&streams[PROCESS_STDOUT]), "last\n");
}

TEST(a_wake_is_not_lost_and_a_kill_is_reported_as_one) {
    start("sleep 600", (struct process_spec){0});
    int exit_code;
    process_wake(process);
    assert_false(process_wait(process, INT64_MAX, collect, NULL, &exit_code));
    process_kill(process);
    assert_int_equal(finish(), 128 + SIGKILL);
}

TEST(our_ignored_signals_are_not_inherited) {
    start("kill -PIPE $$; echo survived", (struct process_spec){0});
    assert_int_equal(finish(), 128 + SIGPIPE);
}

TEST(descriptors_arrive_in_their_order_whatever_their_numbers) {
    int first[2] = {0};
    int second[2] = {0};
    assert_true(os_pipe(first) && os_pipe(second));
    int passed[] = {second[1], first[1]};
    start("echo 3 >&3; echo 4 >&4",
          (struct process_spec){.descriptors = passed, .descriptor_count = 2});
    assert_int_equal(finish(), 0);
    char got[2];
    assert_true(read(second[0], &got[0], 1) == 1 && read(first[0], &got[1], 1) == 1);
    assert_memory_equal(got, "34", 2);
}

TEST(a_foreground_command_gets_the_variables_over_ours_and_gives_its_exit_code) {
    struct string_list variables = {0};
    string_list_add(&variables, "HOME=7");
    int exit_code = 0;
    struct error err;
    char *command[] = {"sh", "-c", "test -n \"$PATH\" && exit $HOME", NULL};
    assert_true(process_run_foreground(command, &variables, &exit_code, &err));
    assert_int_equal(exit_code, 7);

    assert_false(
        process_run_foreground((char *[]){"no-such-command", NULL}, &variables, &exit_code, &err));
    assert_int_equal(err.code, ERROR_NOT_FOUND);
    string_list_free(&variables);
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(input_larger_than_a_pipe_comes_back_whole_and_apart_from_errors,
                                  forget),
        cmocka_unit_test_teardown(a_child_that_keeps_the_pipe_open_does_not_hold_up_the_end,
                                  forget),
        cmocka_unit_test_teardown(a_wake_is_not_lost_and_a_kill_is_reported_as_one, forget),
        cmocka_unit_test_teardown(our_ignored_signals_are_not_inherited, forget),
        cmocka_unit_test_teardown(descriptors_arrive_in_their_order_whatever_their_numbers, forget),
        cmocka_unit_test(a_foreground_command_gets_the_variables_over_ours_and_gives_its_exit_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
