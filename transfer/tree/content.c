#include "transfer/tree/content.h"

bool content_open(const struct dir *parent, const char *name, enum file_kind kind, uint64_t most,
                  struct content *out) {
    if (kind != FILE_LINK) {
        out->file = (struct slice){dir_open_file(parent, name), 0, most};
        out->reader = slice_reader(&out->file);
        return out->file.fd >= 0;
    }
    out->target = dir_read_link(parent, name);
    out->unread = (struct span){out->target, out->target ? strlen(out->target) : 0};
    out->reader = reader_from_span(&out->unread);
    return out->target != NULL;
}

void content_close(struct content *content) {
    cleanup_close(&content->file.fd);
    free(content->target);
}
