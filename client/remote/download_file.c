#include "client/remote/download_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/project_sweep.h"

#include <inttypes.h>

enum { WORTH_KEEPING_BYTES = 256 * KB };

bool download_room(const struct project *project, uint64_t *out, struct error *err) {
    if (!os_free_disk_bytes(project->folder, out))
        return error_system(err, "cannot write in %s", project->folder);
    *out /= 2;
    return true;
}

struct download {
    const struct remote *remote;
    /* Where a long one is kept until it is whole, and where its ETag is. */
    char *part_path;
    char *tag_path;
    /* The latter, locked; or -1 while the bytes go straight to their file. */
    int tag_fd;
    int fd;
    uint64_t room;

    char tag[TAG_CAPACITY];
    uint64_t size;
    uint64_t total;
    /* The present request has had some of its answer. */
    bool has_begun;
};

static void download_free(struct download *download) {
    cleanup_close(&download->fd);
    cleanup_close(&download->tag_fd);
    free(download->part_path);
    free(download->tag_path);
}

/* False if another command is at the same download, or has just finished it. */
static bool claim_part(struct download *download) {
    AUTO_CLOSE int tag_fd = os_open(download->tag_path, OPEN_UPDATE);
    struct file_stamp locked;
    struct file_stamp named;
    if (tag_fd < 0 || !os_lock(tag_fd, false) || !os_stat_fd(tag_fd, &locked) ||
        !os_stat(download->tag_path, &named) || locked.inode != named.inode)
        return false;
    int fd = os_open(download->part_path, OPEN_UPDATE);
    if (fd < 0)
        return false;
    cleanup_close(&download->fd);
    download->fd = fd;
    download->tag_fd = steal_fd(&tag_fd);
    return true;
}

static void pick_up_part(struct download *download) {
    struct file_stamp part;
    size_t got = 0;
    if (!file_exists(download->tag_path) || !claim_part(download) ||
        !os_read_at(download->tag_fd, download->tag, sizeof download->tag - 1, 0, &got) ||
        !os_stat_fd(download->fd, &part))
        return;
    download->tag[strspn(download->tag, TAG_CHARACTERS)] = '\0';
    /* Should it be whole already, there is still a byte to ask for. */
    download->size = part.size - (part.size > 0);
}

static bool start_afresh(struct download *download, const struct answer_head *head) {
    text_store(download->tag, sizeof download->tag, head->tag);
    download->size = 0;
    if (download->tag_fd < 0 && *head->tag && head->total > WORTH_KEEPING_BYTES)
        claim_part(download);
    return os_truncate(download->fd, 0) &&
           (download->tag_fd < 0 ||
            os_write_at(download->tag_fd, head->tag, strlen(head->tag) + 1, 0));
}

static bool begin(struct download *download, struct error *err) {
    const struct answer_head *head = connection_head(download->remote->connection);
    download->has_begun = true;
    download->total = head->total;
    if (head->status != 206)
        return start_afresh(download, head) || error_system(err, "cannot store the edits");
    return (head->first == download->size && text_equal(head->tag, download->tag)) ||
           error_set(err, ERROR_BAD_REQUEST, "the host sent another part than was asked for");
}

static bool store(void *context, const void *bytes, size_t size, struct error *err) {
    struct download *download = context;
    if (!download->has_begun && !begin(download, err))
        return false;
    if (LARGER(download->total, download->size + size) > download->room)
        return error_set(err, ERROR_DISK_FULL,
                         "the edits would take over half of the free space in %s; make room, then "
                         "run: guestroom diff",
                         download->remote->project->state);
    if (!os_write_at(download->fd, bytes, size, download->size))
        return error_system(err, "cannot store the edits");
    download->size += size;
    return true;
}

static void tick(void *context, uint64_t received) {
    (void)received;
    const struct download *download = context;
    remote_tick(download->remote, ACTIVITY_FETCHING, download->size, download->total);
}

static bool ask_for_rest(struct download *download, struct call call, struct error *err) {
    AUTO_FREE char *range = text_format("Range: bytes=%" PRIu64 "-", download->size);
    AUTO_FREE char *condition = text_format("If-Range: %s", download->tag);
    if (download->size > 0 && *download->tag) {
        call.headers[0] = range;
        call.headers[1] = condition;
    }
    call.tick = tick;
    call.context = download;
    download->has_begun = false;
    return connection_call(download->remote->connection, &call, &(struct writer){store, download},
                           err) &&
           (download->has_begun || begin(download, err));
}

static bool fetch(struct download *download, struct call call, struct error *err) {
    struct connection *connection = download->remote->connection;
    bool was_lost = false;
    for (uint64_t furthest = download->size; !ask_for_rest(download, call, err); was_lost = true) {
        if (download->size > furthest)
            connection_note_progress(connection);
        furthest = LARGER(furthest, download->size);
        /* The host may still be at work on the request that was lost. */
        bool may_pass =
            err->code == ERROR_UNREACHABLE || (was_lost && err->code == ERROR_WORKSPACE_IN_USE);
        if (!may_pass || !connection_wait_to_retry(connection))
            return false;
    }
    connection_note_progress(connection);
    return true;
}

bool download_file(const struct remote *remote, struct call call, const char *file,
                   struct error *err) {
    AUTO_FREE char *body = call.json ? json_to_text(call.json) : text_copy("");
    AUTO_FREE char *request = text_format("%s%s %s", remote->host.url, call.path, body);
    AUTO_FREE char *name = short_name_for(request);
    const char *folder = remote->project->folder;
    AUTO(download_free)
    struct download download = {remote, text_format("%s/%s" PART_ENDING, folder, name),
                                text_format("%s/%s.tag" PART_ENDING, folder, name), .tag_fd = -1,
                                .fd = os_open(file, OPEN_TRUNCATE)};
    if (download.fd < 0)
        return error_system(err, "cannot write %s", file);
    pick_up_part(&download);
    if (!download_room(remote->project, &download.room, err))
        return false;
    download.room += download.size;
    bool fetched = fetch(&download, call, err);
    close(steal_fd(&download.fd));
    if (download.tag_fd < 0 ||
        (!fetched && (err->code == ERROR_UNREACHABLE || err->code == ERROR_CANCELLED)))
        return fetched;
    fetched = fetched &&
              (os_rename(download.part_path, file) || error_system(err, "cannot write %s", file));
    os_remove_file(download.part_path);
    os_remove_file(download.tag_path);
    return fetched;
}
