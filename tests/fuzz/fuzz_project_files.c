/* The files that a survey reads for their meaning: what may hold a secret. */
#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"
#include "client/select/secret_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char scratch[] = "/tmp/guestroom-fuzz-XXXXXX";

static void remove_scratch(void) {
    remove_tree(scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct dir *folder;
    if (!folder && (!mkdtemp(scratch) || !(folder = dir_open(scratch)) || atexit(remove_scratch)))
        abort();
    AUTO_FREE char *path = path_join(scratch, ".npmrc");
    AUTO_FREE char *name = text_copy_part((const char *)data, size);
    struct error err;
    if (!file_replace(path, data, size, SURVIVE_CRASH, &err))
        abort();
    secret_by_name(name);
    secret_by_content(folder, ".npmrc", size);
    return 0;
}
