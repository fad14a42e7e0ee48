#include "server/doctor/checks.h"

#include "base/os/file.h"
#include "base/text.h"
#include "server/doctor/checks_internal.h"
#include "server/doctor/sandbox_test.h"
#include "server/sharing/overview.h"
#include "server/store/settings.h"

static void check_jail(json_t *checks, const struct sandbox_status *sandbox,
                       const struct policy *policy, bool refused) {
    if (!sandbox->available) {
        check_add(checks, "jail", refused ? CHECK_FAILED : CHECK_WARNING,
                  "no kernel jail works here, so runs %s: %s",
                  refused ? "are refused" : "have only soft isolation", sandbox->cause);
        check_remedy(checks, "%s%s", sandbox->remedy,
                     refused ? "\nOr let agents run with access to your files: `guestroom policy "
                               "--allow-soft on`."
                             : "");
    } else if (!policy->on[CONTROL_JAIL]) {
        check_add(checks, "jail", CHECK_WARNING, "%s works, but the policy has the jail off",
                  sandbox->mechanism);
        check_remedy(checks, "To keep agents from your files: `guestroom policy --jail on`.");
    } else {
        check_add(checks, "jail", CHECK_OK, "the kernel enforces it, through %s",
                  sandbox->mechanism);
    }
}

static size_t count_verdicts(const json_t *test, const char *verdict) {
    const json_t *attempts = json_object_get(test, "attempts");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(attempts); i++)
        count += text_equal(json_get_text(json_array_get(attempts, i), "verdict"), verdict);
    return count;
}

/* Returns the test's report, or null. */
static json_t *check_sandbox(json_t *checks, struct store *store) {
    const char *name = "sandbox test";
    json_t *test = NULL;
    struct error failure;
    if (!sandbox_test(store, NULL, &test, &failure)) {
        /* Without a sh, as on Windows, other agents may still work. */
        bool impossible = failure.code == ERROR_NO_JAIL || failure.code == ERROR_AGENT_UNAVAILABLE;
        check_add(checks, name, impossible ? CHECK_WARNING : CHECK_FAILED, "could not be run: %s",
                  failure.code == ERROR_NO_JAIL ? "there is no jail" : failure.message);
        return json_null();
    }
    if (!json_get_flag(test, "passed")) {
        check_add(checks, name, CHECK_FAILED, "the sandbox does not do what its report says");
        check_remedy(checks, "Run `guestroom share off`, and report this as a bug.");
    } else if (count_verdicts(test, "open") > 0) {
        check_add(checks, name, CHECK_WARNING, "the script got at things outside its project");
    } else {
        check_add(checks, name, CHECK_OK, "the script got at nothing outside its project");
    }
    return test;
}

static bool check_folder_and_disk(json_t *checks, struct store *store,
                                  const struct sandbox_status *sandbox, struct error *err) {
    const char *folder = store_folder(store);
    struct limits limits;
    struct file_stamp stamp;
    uint64_t free_bytes = 0;
    if (!settings_limits(store, NULL, &limits, err))
        return false;
    if (!os_stat(folder, &stamp) || !os_free_disk_bytes(folder, &free_bytes))
        return error_system(err, "cannot look at %s", folder);
    check_state_folder(checks, folder, stamp.mode, sandbox);
    check_disk(checks, free_bytes, &limits);
    return true;
}

static bool none_failed(const json_t *checks) {
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (text_equal(json_get_text(json_array_get(checks, i), "status"), "failed"))
            return false;
    return true;
}

bool checks_run(struct store *store, bool online, json_t **out, struct error *err) {
    AUTO_POLICY struct policy policy = {0};
    if (!settings_policy(store, NULL, &policy, err))
        return false;
    struct sandbox_status sandbox = sandbox_probe(store_folder(store));
    AUTO_JSON json_t *isolation = overview_isolation(store, &policy);
    AUTO_JSON json_t *checks = json_array();

    check_jail(checks, &sandbox, &policy, json_get_flag(isolation, "refused"));
    AUTO_JSON json_t *test = check_sandbox(checks, store);
    check_jail_gaps(checks, &sandbox);
    check_worker(checks);
    check_certificate(checks, store);
    check_port(checks, store, sandbox.platform);
    check_reach(checks, store);
    if (!check_folder_and_disk(checks, store, &sandbox, err) ||
        !check_toolchains(checks, store, err) || !check_shares(checks, store, online, err))
        return false;
    *out = json_pack("{sb sO sO sO}", "healthy", none_failed(checks), "isolation", isolation,
                     "checks", checks, "sandbox_test", test);
    return true;
}
