#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"
#include "sandbox/toolchains/toolchains.h"

#include <unistd.h>

static char *folder;

static int make_toolchain(void **state) {
    (void)state;
    char name[] = "/tmp/guestroom-toolchain-XXXXXX";
    folder = os_real_path(mkdtemp(name));
    struct error err;
    bool made = chdir(folder) == 0 && folder_make("bin", &err) && folder_make("etc", &err) &&
                file_replace("etc/settings", "", 0, SURVIVE_CRASH, &err) &&
                symlink("/", "outside") == 0;
    return made ? 0 : -1;
}

static int remove_toolchain(void **state) {
    (void)state;
    remove_tree(folder);
    free(folder);
    return 0;
}

/* What Seatbelt is told to allow, each path from the toolchain's folder on. */
static const char *allowed(void) {
    static char listed[256];
    AUTO_POLICY struct policy policy = policy_default();
    AUTO_LAUNCH struct launch launch = {0};
    struct error err;
    string_list_add(&policy.tools, folder);
    if (!toolchains_lend(&policy, "/no/state", "/guest", &launch, &err))
        return "refused";
    toolchains_list_around_hidden(&launch);
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < launch.readable.count; i++)
        buffer_format(&text, "[%s]", launch.readable.items[i] + strlen(folder));
    text_store(listed, sizeof listed, buffer_text(&text));
    return listed;
}

TEST(a_folder_with_credentials_is_allowed_around_them_and_without_its_links) {
    assert_string_equal(allowed(), "[]");
    struct error err;
    assert_true(file_replace("etc/npmrc", "", 0, SURVIVE_CRASH, &err));
    assert_string_equal(allowed(), "[/bin][/etc/settings]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_with_credentials_is_allowed_around_them_and_without_its_links),
    };
    return cmocka_run_group_tests(tests, make_toolchain, remove_toolchain);
}
