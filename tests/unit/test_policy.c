#include "tests/unit/unit.h"

#include "policy/isolation.h"
#include "policy/limits.h"

static struct error err;

/* The default policy after an operator's change. */
static struct policy changed_by(const char *change_text) {
    AUTO_JSON json_t *change = json_loads(change_text, 0, NULL);
    AUTO_JSON json_t *layer = json_object();
    struct policy policy = policy_default();
    assert_true(policy_layer_change(layer, change, &err));
    policy_add_layer(&policy, layer);
    return policy;
}

static bool tighten(struct policy *policy, const char *request_text) {
    AUTO_JSON json_t *request = json_loads(request_text, 0, NULL);
    return policy_tighten(policy, request, &err);
}

TEST(a_toggle_set_alone_makes_the_preset_custom) {
    struct policy policy = changed_by("{\"preset\": \"Read-only\"}");
    assert_string_equal(policy_preset_name(&policy), "readonly");
    assert_int_equal(policy.timeout, 600);

    policy = changed_by("{\"network\": \"on\", \"preset\": \"readonly\", \"timeout\": \"10m\"}");
    assert_string_equal(policy_preset_name(&policy), "custom");
    assert_true(policy.on[CONTROL_NETWORK]);
    assert_false(policy.on[CONTROL_EDITS]);
}

static struct policy with_toggles(unsigned bits) {
    struct policy policy = {0};
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        policy.on[control] = bits >> control & 1;
    return policy;
}

TEST(of_all_pairs_of_toggles_only_tighter_requests_are_taken) {
    const unsigned jail = 1U << CONTROL_JAIL;
    for (unsigned given = 0; given < 1U << CONTROL_COUNT; given++)
        for (unsigned wanted = 0; wanted < 1U << CONTROL_COUNT; wanted++) {
            struct policy policy = with_toggles(given);
            struct policy asked = with_toggles(wanted);
            json_t *request = policy_to_json(&asked);
            json_object_del(request, "preset");
            bool gains_freedom = (wanted ^ jail) & ~(given ^ jail);

            assert_int_equal(policy_tighten(&policy, request, &err), !gains_freedom);
            struct policy expected = with_toggles(gains_freedom ? given : wanted);
            assert_memory_equal(policy.on, expected.on, sizeof policy.on);
            json_decref(request);
        }
}

TEST(a_request_gets_less_time_but_never_more) {
    struct policy policy = changed_by("{\"timeout\": 300}");
    assert_true(tighten(&policy, "{\"preset\": \"hardened\"}"));
    assert_int_equal(policy.timeout, 300);
    assert_false(tighten(&policy, "{\"timeout\": 301}"));
    assert_false(tighten(&policy, "{\"timeout\": 0}"));
    assert_int_equal(err.code, ERROR_POLICY);
    assert_true(tighten(&policy, "{\"timeout\": 5}"));
    assert_int_equal(policy.timeout, 5);
}

/* The first letter of each control's enforcer, then of the level and the credentials. */
static const char *initials(const char *preset, struct jail_facts jail, struct agent_facts agent) {
    static char letters[CONTROL_COUNT + 4];
    struct policy policy = changed_by(preset);
    jail.mechanism = jail.platform = "";
    AUTO_JSON json_t *report = isolation_report(&policy, &jail, &agent);
    const json_t *controls = json_object_get(report, "controls");
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        letters[control] =
            *json_get_text(json_object_get(controls, control_name(control)), "enforced");
    snprintf(letters + CONTROL_COUNT, 4, " %c%c", *json_get_text(report, "level"),
             *json_get_text(report, "credentials"));
    return letters;
}

TEST(the_report_claims_only_what_the_jail_and_the_agent_had) {
    const char *readonly = "{\"preset\": \"readonly\"}";
    struct jail_facts kernel = {NULL, NULL, true, true, true, true, true};
    struct agent_facts agent = {CREDENTIALS_BROKERED, .obeys = {false, false, true, true, true}};

    assert_string_equal(initials(readonly, kernel, agent), "kkgkk kb");
    assert_string_equal(initials("{}", kernel, agent), "kgnnn kb");
    assert_string_equal(initials(readonly, (struct jail_facts){0}, agent), "nnaaa se");
    assert_string_equal(initials(readonly, (struct jail_facts){0}, (struct agent_facts){0}),
                        "nnnnn se");
    assert_string_equal(initials("{\"edits\": false}", (struct jail_facts){0}, agent), "nnnnn se");

    agent.credentials = CREDENTIALS_EXPOSED;
    agent.model_unseen = agent.brings_shell = true;
    assert_string_equal(initials(readonly, kernel, agent), "kkaka ke");
}

TEST(a_limit_of_the_whole_host_cannot_be_set_for_a_peer) {
    json_t *layer = json_object();
    json_t *change = json_pack("{ss}", "disk_bytes", "2GB");
    assert_false(limits_layer_change(layer, change, true, &err));
    assert_contains(err.message, "disk_bytes");

    struct limits limits = limits_default();
    assert_true(limits_layer_change(layer, change, false, &err));
    limits_add_layer(&limits, layer);
    assert_int_equal(limits.disk_bytes, 2 * GB);
    assert_int_equal(limits.entries, 250000);
    json_decref(layer);
    json_decref(change);
}

TEST(unlimited_is_not_taken_for_a_queue_in_which_none_waits) {
    json_t *layer = json_object();
    json_t *change = json_pack("{ss}", "runs_at_once", "unlimited");
    assert_true(limits_layer_change(layer, change, false, &err));
    json_object_set_new(change, "runs_waiting", json_string("unlimited"));
    assert_false(limits_layer_change(layer, change, false, &err));
    assert_contains(err.message, "runs_waiting");
    json_decref(layer);
    json_decref(change);
}

TEST(a_quota_of_zero_is_not_taken_for_no_limit) {
    json_t *layer = json_object();
    json_t *zero = json_pack("{ss}", "runs_per_day", "0");
    json_t *lifted = json_pack("{ss si}", "runs_per_day", "unlimited", "runs_waiting", 0);
    assert_false(limits_layer_change(layer, zero, false, &err));
    assert_contains(err.message, "unlimited");
    assert_true(limits_layer_change(layer, lifted, false, &err));
    json_decref(layer);
    json_decref(zero);
    json_decref(lifted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_toggle_set_alone_makes_the_preset_custom),
        cmocka_unit_test(of_all_pairs_of_toggles_only_tighter_requests_are_taken),
        cmocka_unit_test(a_request_gets_less_time_but_never_more),
        cmocka_unit_test(the_report_claims_only_what_the_jail_and_the_agent_had),
        cmocka_unit_test(a_limit_of_the_whole_host_cannot_be_set_for_a_peer),
        cmocka_unit_test(unlimited_is_not_taken_for_a_queue_in_which_none_waits),
        cmocka_unit_test(a_quota_of_zero_is_not_taken_for_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
