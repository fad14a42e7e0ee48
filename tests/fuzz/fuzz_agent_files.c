/* The other files that are read for an agent: its script or shim, and its login, into which a
 * second file (after the first line) must bring no new field. */
#include "agents/install/script.h"
#include "agents/turn/login_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count_fields(json_t *value) {
    size_t count = json_object_size(value);
    const char *key = NULL;
    json_t *item = NULL;
    json_object_foreach (value, key, item)
        count += count_fields(item);
    return count;
}

static void check_login(const char *text) {
    AUTO_STRINGS struct string_list names = {0};
    string_list_split(&names, "accessToken,expiresAt,a,a/b", ",");
    size_t length = strcspn(text, "\n");
    AUTO_JSON json_t *host = json_loadb(text, length, 0, NULL);
    AUTO_JSON json_t *room = json_loads(text + length, 0, NULL);
    AUTO_JSON json_t *selected = login_file_select(room, &names);
    size_t before = count_fields(host);
    login_file_refresh(host, selected, &names);
    if (count_fields(host) != before)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, data, size);
    AUTO_STRINGS struct string_list found = {0};
    script_interpreter(text.data, &found);
    free(script_shim_target(text.data));
    free(script_package_folder(text.data));
    login_file_secrets(&text, &found);
    check_login(text.data);
    return 0;
}
