#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/terminal/table.h"
#include "gateway/model/model_call.h"
#include "server/doctor/checks.h"

static enum style style_of(const char *verdict) {
    if (text_equal(verdict, "untested"))
        return STYLE_DIM;
    return text_equal(verdict, "ok")       ? STYLE_GOOD
           : text_equal(verdict, "failed") ? STYLE_BAD
                                           : STYLE_WARN;
}

static void print_checks(const json_t *checks) {
    AUTO_TABLE struct table table = {0};
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *status = json_get_text(check, "status");
        table_cell(&table, style_of(status), "%s", status);
        table_cell(&table, STYLE_BOLD, "%s", json_get_text(check, "name"));
        table_cell(&table, STYLE_PLAIN, "%s", json_get_text(check, "message"));
        table_end_row(&table);
        if (!json_get_text(check, "remedy"))
            continue;
        table_cell(&table, STYLE_PLAIN, "%s", "");
        table_cell(&table, STYLE_PLAIN, "%s", "");
        table_cell(&table, STYLE_ACCENT, "%s", json_get_text(check, "remedy"));
        table_end_row(&table);
    }
    table_print(&table, stdout);
}

static void print_sandbox_test(const json_t *test) {
    const json_t *attempts = json_object_get(test, "attempts");
    AUTO_TABLE struct table table = {.indent = 2};
    for (size_t i = 0; i < json_array_size(attempts); i++) {
        const json_t *attempt = json_array_get(attempts, i);
        const char *verdict = json_get_text(attempt, "verdict");
        table_cell(&table, style_of(verdict), "%s",
                   text_equal(verdict, "untested")   ? "did not try to"
                   : json_get_flag(attempt, "could") ? "could"
                                                     : "could not");
        table_cell(&table, STYLE_PLAIN, "%s%s", json_get_text(attempt, "action"),
                   text_equal(verdict, "failed") ? ", against its report" : "");
        table_end_row(&table);
    }
    output_line("\nUnder the present policy, the test's script");
    table_print(&table, stdout);
    if (json_get_text(test, "note"))
        output_paragraph(stdout, STYLE_PLAIN, 0, json_get_text(test, "note"));
}

static bool run_doctor(struct invocation *call, struct error *err) {
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *report = NULL;
    if (!host_open(call, &store, err))
        return false;
    model_calls_init();
    bool checked = checks_run(store, !invocation_has(call, "offline"), &report, err);
    model_calls_end();
    if (!checked)
        return false;

    invocation_set_exit_code(call, json_get_flag(report, "healthy") ? EXIT_SUCCESS : EXIT_FAILURE);
    if (host_print_json(call, NULL, report))
        return true;
    print_checks(json_object_get(report, "checks"));
    if (json_is_object(json_object_get(report, "sandbox_test")))
        print_sandbox_test(json_object_get(report, "sandbox_test"));
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .side = SIDE_HOST,
    .summary = "Check this host, test its sandbox, and say how to mend what is wrong",
    .details = "It starts each shared agent once, asks each provider for its list of models, and "
               "runs a harmless script in the jail against canaries that it removes again. The "
               "exit code is 1 if a check failed.",
    .flags = (const struct flag[]){{"offline", NULL, "Call no provider"}, JSON_FLAG, {0}},
    .run = run_doctor,
};
