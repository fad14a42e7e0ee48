#include "server/worker/protocol_internal.h"

#include "base/memory.h"

/* Enough for the largest window of xz or zstd, and the longest paths that a catalog may hold. */
int64_t job_memory_bytes(const struct limits *limits) {
    enum { BASE_MB = 750, PER_ENTRY = 1000, MOST_ENTRIES = 16 * 1000 * 1000 };
    int64_t entries = limits->entries > 0 ? SMALLER(limits->entries, MOST_ENTRIES) : MOST_ENTRIES;
    return BASE_MB * MB + entries * PER_ENTRY;
}

bool protocol_receive(const struct subprocess *link, void *bytes, size_t size) {
    for (size_t done = 0, got = 0; done < size; done += got) {
        got = subprocess_read(link, (char *)bytes + done, size - done);
        if (got == 0)
            return false;
    }
    return true;
}

bool protocol_send_frame(const struct subprocess *link, const void *bytes, size_t size) {
    return subprocess_write(link, &(uint32_t){(uint32_t)size}, sizeof(uint32_t)) &&
           subprocess_write(link, bytes, size);
}

bool protocol_send_list(const struct subprocess *link, const struct string_list *list) {
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_add(&bytes, list->items[i], strlen(list->items[i]) + 1);
    return protocol_send_frame(link, bytes.data, bytes.size);
}

bool protocol_receive_list(const struct subprocess *link, struct string_list *out) {
    uint32_t size = 0;
    if (!protocol_receive(link, &size, sizeof size))
        return false;
    AUTO_FREE char *bytes = memory_alloc((size_t)size + 1);
    if (!protocol_receive(link, bytes, size))
        return false;
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        string_list_add(out, bytes + at);
    return true;
}
