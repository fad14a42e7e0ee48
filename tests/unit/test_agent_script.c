#include "tests/unit/unit.h"

#include "agents/install/script.h"
#include "base/text.h"

/* Frees `got`. An empty `wanted` stands for NULL. */
static void expect_text(char *got, const char *wanted) {
    char copy[200];
    text_store(copy, sizeof copy, got);
    free(got);
    assert_string_equal(copy, wanted);
}

static char *interpreter_of(const char *text) {
    AUTO_STRINGS struct string_list words = {0};
    return script_interpreter(text, &words) ? string_list_join(&words, "|") : NULL;
}

TEST(the_interpreter_is_seen_through_env) {
    expect_text(interpreter_of("#!/bin/sh\necho"), "/bin/sh");
    expect_text(interpreter_of("#! /usr/bin/python3 -u\r\n"), "/usr/bin/python3|-u");
    expect_text(interpreter_of("#!/usr/bin/env node\n"), "node");
    expect_text(interpreter_of("#!/usr/bin/env -S A=b node --no-warnings\n"), "node|--no-warnings");
    expect_text(interpreter_of("#!/usr/bin/env\n"), "");
    expect_text(interpreter_of("echo #!/bin/sh\n"), "");
}

TEST(an_npm_cmd_shim_leads_to_its_script_and_not_to_node) {
    expect_text(script_shim_target(
                    "@ECHO off\r\nSETLOCAL\r\nCALL :find_dp0\r\n"
                    "IF EXIST \"%dp0%\\node.exe\" (\r\n  SET \"_prog=%dp0%\\node.exe\"\r\n)\r\n"
                    "endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & \"%_prog%\"  "
                    "\"%dp0%\\node_modules\\@google\\gemini-cli\\bundle\\gemini.js\" %*\r\n"),
                "node_modules/@google/gemini-cli/bundle/gemini.js");
}

TEST(a_cmd_shim_leads_to_its_exe) {
    expect_text(script_shim_target("@\"%~dp0\\..\\my tools\\claude.exe\"   %*\r\n"),
                "../my tools/claude.exe");
    expect_text(script_shim_target("@node \"%~dp0stub.js\" %*"), "stub.js");
}

TEST(a_pnpm_shell_shim_leads_to_its_script) {
    expect_text(script_shim_target("#!/bin/sh\nbasedir=$(dirname \"$0\")\n"
                                   "exec \"$basedir/node\" \"$basedir/../pkg/cli.js\" \"$@\"\n"),
                "../pkg/cli.js");
}

TEST(a_script_that_only_reads_beside_itself_is_no_shim) {
    expect_text(script_shim_target("#!/bin/sh\ncat \"$basedir/notes\"\nagent \"$@\"\n"), "");
    expect_text(script_shim_target("@echo \"%dp0%\\cut"), "");
}

TEST(a_package_is_the_innermost_one_and_never_all_of_node_modules) {
    expect_text(script_package_folder("/p/node_modules/a/bin/x"), "/p/node_modules/a");
    expect_text(script_package_folder("/p/node_modules/a/node_modules/@s/b/x"),
                "/p/node_modules/a/node_modules/@s/b");
    expect_text(script_package_folder("/p/node_modules/x"), "");
    expect_text(script_package_folder("/usr/local/bin/x"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interpreter_is_seen_through_env),
        cmocka_unit_test(an_npm_cmd_shim_leads_to_its_script_and_not_to_node),
        cmocka_unit_test(a_cmd_shim_leads_to_its_exe),
        cmocka_unit_test(a_pnpm_shell_shim_leads_to_its_script),
        cmocka_unit_test(a_script_that_only_reads_beside_itself_is_no_shim),
        cmocka_unit_test(a_package_is_the_innermost_one_and_never_all_of_node_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
