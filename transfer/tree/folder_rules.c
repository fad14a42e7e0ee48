#include "transfer/tree/folder_rules.h"

#include "base/file.h"
#include "base/memory.h"

struct folder_rules folder_rules_enter(const struct folder_rules *outer, const char *path) {
    struct folder_rules rules = *outer;
    rules.chain = ignore_share(outer->chain);
    if (*path && !outer->ignored && ignore_matches(outer->chain, path, true)) {
        rules.ignored = true;
        rules.ignored_length = strlen(path);
    }
    return rules;
}

void folder_rules_start_repository(struct folder_rules *rules, struct ignore *excludes) {
    ignore_release(&rules->chain);
    *rules = (struct folder_rules){.chain = excludes};
}

void folder_rules_add(struct folder_rules *rules, const char *path, const char *text, size_t size) {
    if (size == 0)
        return;
    AUTO_IGNORE struct ignore *outer = rules->chain;
    rules->chain = ignore_parse(outer, path, text, size);
}

bool folder_rules_read(struct folder_rules *rules, const struct dir *folder, const char *path,
                       struct error *err) {
    struct file_stamp stamp;
    /* Git follows no link here. */
    if (rules->ignored || !dir_stat(folder, GIT_RULES_FILE, &stamp) || stamp.kind != FILE_REGULAR)
        return true;
    AUTO_FREE char *name = path_join(path, GIT_RULES_FILE);
    AUTO_CLOSE int fd = dir_open_file(folder, GIT_RULES_FILE);
    AUTO_BUFFER struct buffer text = {0};
    if (fd < 0)
        return error_system(err, "cannot read %s", name);
    if (!file_read_fd(fd, name, IGNORE_FILE_MOST, &text, err))
        return false;
    folder_rules_add(rules, path, text.data, text.size);
    return true;
}

bool folder_rules_ignore(const struct folder_rules *rules, const char *path, bool is_folder) {
    return rules->ignored || ignore_matches(rules->chain, path, is_folder);
}
