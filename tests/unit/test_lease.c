#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/text.h"
#include "server/run/lease.h"
#include "server/store/workspaces.h"
#include "tests/unit/host.h"
#include "transfer/workspace/workspace.h"

static struct error err;
/* Of the workspace that `make` made last. */
static char id[64];
static char folder[1024];

static void begin_upload(struct lease *lease) {
    assert_true(lease_begin_change(lease, &err));
    assert_true(workspace_prepare(lease->folder, &err));
}

static void upload(struct lease *lease) {
    begin_upload(lease);
    assert_true(lease_end_change(lease, 4096, &err));
}

static struct lease *make(void) {
    struct lease *lease = NULL;
    assert_true(lease_new(&host, &ann, &lease, &err));
    text_store(id, sizeof id, lease->id);
    text_store(folder, sizeof folder, lease->folder);
    return lease;
}

static struct lease *take(void) {
    struct lease *lease = NULL;
    assert_true(lease_take(&host, &ann, id, &lease, &err));
    return lease;
}

static enum error_code refusal_for(const struct peer *peer) {
    AUTO_LEASE struct lease *lease = NULL;
    return lease_take(&host, peer, id, &lease, &err) ? ERROR_NONE : err.code;
}

static int64_t stored_version(void) {
    struct workspace_record record = {0};
    assert_true(workspaces_get(host.store, &ann, id, &record, &err));
    return record.version;
}

TEST(a_workspace_has_one_user_at_a_time_and_is_hidden_from_other_peers) {
    struct lease *lease = make();
    upload(lease);
    assert_int_equal(refusal_for(&ann), ERROR_WORKSPACE_IN_USE);
    assert_int_equal(refusal_for(NULL), ERROR_WORKSPACE_IN_USE);
    assert_int_equal(refusal_for(&bob), ERROR_NOT_FOUND);
    lease_release(&lease);
    assert_int_equal(refusal_for(&ann), ERROR_NONE);
    assert_int_equal(refusal_for(NULL), ERROR_NONE);
    assert_int_equal(refusal_for(&bob), ERROR_NOT_FOUND);
}

TEST(each_change_gives_the_next_version) {
    struct lease *lease = make();
    upload(lease);
    upload(lease);
    lease_release(&lease);
    lease = take();
    assert_true(lease_check_version(lease, 2, &err));
    assert_true(lease_check_version(lease, 0, &err));
    assert_false(lease_check_version(lease, 1, &err));
    assert_int_equal(err.code, ERROR_WORKSPACE_CHANGED);
    lease_release(&lease);
}

TEST(a_change_cut_short_loses_the_tree_and_keeps_the_conversation) {
    struct lease *lease = make();
    upload(lease);
    assert_true(folder_make(lease->conversation, &err));
    begin_upload(lease);
    char *project = workspace_project_path(lease->folder);
    assert_true(file_exists(project));
    assert_int_equal(stored_version(), 0);
    lease_release(&lease);
    assert_false(file_exists(project));
    free(project);

    lease = take();
    assert_true(file_exists(lease->conversation));
    assert_false(lease_check_version(lease, 0, &err));
    assert_contains(err.message, "cut short");
    upload(lease);
    assert_int_equal(stored_version(), 2);
    lease_release(&lease);
}

TEST(a_workspace_whose_first_upload_never_ends_is_forgotten) {
    struct lease *lease = make();
    begin_upload(lease);
    assert_true(file_exists(folder));
    lease_release(&lease);
    assert_false(file_exists(folder));
    assert_int_equal(refusal_for(&ann), ERROR_NOT_FOUND);
}

TEST(a_doomed_workspace_goes_with_its_lease) {
    struct lease *lease = make();
    upload(lease);
    lease_release(&lease);
    assert_true(file_exists(folder));
    lease = take();
    lease->doomed = true;
    lease_release(&lease);
    assert_false(file_exists(folder));
    assert_int_equal(refusal_for(&ann), ERROR_NOT_FOUND);
}

TEST(a_one_off_project_counts_only_while_it_is_leased) {
    struct lease *lease = lease_one_off(&host);
    assert_true(lease_begin_upload(lease, &ann, true, &err));
    text_store(folder, sizeof folder, lease->folder);
    upload(lease);
    upload(lease);
    assert_true(lease->bytes > 0 && file_exists(folder));
    assert_int_equal(leases_measure(host.leases, ann.id).unrecorded, lease->bytes);
    assert_int_equal(leases_measure(host.leases, bob.id).unrecorded, 0);
    lease_release(&lease);
    assert_int_equal(leases_measure(host.leases, ann.id).unrecorded, 0);
    assert_false(file_exists(folder));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        host_test(a_workspace_has_one_user_at_a_time_and_is_hidden_from_other_peers),
        host_test(each_change_gives_the_next_version),
        host_test(a_change_cut_short_loses_the_tree_and_keeps_the_conversation),
        host_test(a_workspace_whose_first_upload_never_ends_is_forgotten),
        host_test(a_doomed_workspace_goes_with_its_lease),
        host_test(a_one_off_project_counts_only_while_it_is_leased),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
