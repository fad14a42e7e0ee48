#include "base/os/notifier.h"

#include "base/memory.h"
#include "base/os/posix/dir_internal.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <poll.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

/* A write through a mapping gives no notice but the close, once it is unmapped. */
#define WANTED                                                                                     \
    (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR)

/* The limits are the user's, and an editor or a build tool needs its share. */
enum { PARTS_OF_LIMIT = 4 };
static atomic_long notifiers_in_use, watches_in_use;

struct notifier {
    int fd;
    /* Polls as urgent when anything has been mounted or unmounted. */
    FILE *mounts;
    int top;
    /* The kernel numbers watches upwards from 1. */
    int newest;
    long watches;
    long most_watches;
};

static long read_limit(const char *prefix, const char *name) {
    AUTO_FREE char *path = text_format("/proc/sys/%s%s", prefix, name);
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    char text[32] = "";
    size_t got = 0;
    return fd >= 0 && os_read(fd, text, sizeof text - 1, &got) ? strtol(text, NULL, 10) : LONG_MAX;
}

/* A user namespace may have a lower limit than the machine. */
static long share_of(const char *name) {
    long machine = read_limit("fs/inotify/max_user_", name);
    long own = read_limit("user/max_inotify_", name);
    return machine == LONG_MAX ? 0 : SMALLER(machine, own) / PARTS_OF_LIMIT;
}

static char *link_to(const struct dir *dir) {
    return text_format("/proc/self/fd/%d", dir->fd);
}

static bool is_local(const struct dir *top) {
    static const uint32_t ZFS = 0x2fc12fc1;
    const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                              F2FS_SUPER_MAGIC, TMPFS_MAGIC,     ZFS};
    struct statfs disk;
    if (fstatfs(top->fd, &disk) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint32_t)disk.f_type == kinds[i])
            return true;
    return false;
}

static bool has_mount_below(FILE *mounts, const struct dir *top) {
    AUTO_FREE char *link = link_to(top);
    AUTO_FREE char *real = os_real_path(link);
    if (!real)
        return true;
    AUTO_FREE char *below = text_format("%s/", real);
    struct mntent mount;
    char line[4 * PATH_MAX];
    rewind(mounts);
    while (getmntent_r(mounts, &mount, line, sizeof line))
        if (text_starts_with(mount.mnt_dir, below))
            return true;
    return false;
}

struct notifier *notifier_open(const struct dir *top) {
    if (!is_local(top))
        return NULL;
    struct notifier *notifier = memory_alloc(sizeof *notifier);
    bool may = ++notifiers_in_use <= share_of("instances");
    *notifier = (struct notifier){.fd = may ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1,
                                  .mounts = fopen("/proc/self/mounts", "re"),
                                  .most_watches = share_of("watches")};
    if (notifier->fd >= 0 && notifier->mounts && !has_mount_below(notifier->mounts, top) &&
        (notifier->top = notifier_add(notifier, top)) >= 0)
        return notifier;
    notifier_close(notifier);
    return NULL;
}

void notifier_close(struct notifier *notifier) {
    if (!notifier)
        return;
    cleanup_close(&notifier->fd);
    if (notifier->mounts)
        fclose(notifier->mounts);
    watches_in_use -= notifier->watches;
    notifiers_in_use--;
    free(notifier);
}

int notifier_add(struct notifier *notifier, const struct dir *folder) {
    AUTO_FREE char *link = link_to(folder);
    int number = inotify_add_watch(notifier->fd, link, WANTED);
    if (number <= notifier->newest)
        return number;
    notifier->newest = number;
    notifier->watches++;
    return ++watches_in_use <= notifier->most_watches ? number : -1;
}

static struct notice notice_of(const struct inotify_event *event) {
    return (struct notice){.kind = event->mask & IN_CREATE   ? NOTICE_MADE
                                   : event->mask & IN_DELETE ? NOTICE_REMOVED
                                   : event->mask & IN_MOVE   ? NOTICE_MOVED
                                                             : NOTICE_CHANGED,
                           .folder = event->wd,
                           .name = event->len > 0 ? event->name : "",
                           .is_folder = (event->mask & IN_ISDIR) != 0};
}

bool notifier_read(struct notifier *notifier, const struct dir *top,
                   void (*take)(void *context, const struct notice *notice), void *context) {
    /* A program that never stops writing must not hold this up. */
    enum { READS_MOST = 64 };
    struct pollfd mounts = {fileno(notifier->mounts), POLLPRI, 0};
    if (notifier_add(notifier, top) != notifier->top ||
        (poll(&mounts, 1, 0) != 0 && has_mount_below(notifier->mounts, top)))
        return false;
    alignas(struct inotify_event) char events[32 * 1024];
    for (int reads = 0; reads < READS_MOST; reads++) {
        ssize_t size = read(notifier->fd, events, sizeof events);
        if (size < 0)
            return errno == EAGAIN;
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(events + at);
            if (event->mask & (IN_Q_OVERFLOW | IN_UNMOUNT))
                return false;
            if (event->mask & IN_IGNORED) {
                notifier->watches--;
                watches_in_use--;
            }
            struct notice notice = notice_of(event);
            take(context, &notice);
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
    return false;
}
