/* A process's footprint has the shared memory that it has touched, so only files are left. */
#include "sandbox/held_files.h"

#include "base/cleanup.h"
#include "base/memory.h"

#include <libproc.h>
#include <sys/stat.h>

enum { BLOCK_BYTES = 512 };

static void add_open_files(struct held_list *list, pid_t member) {
    int size = proc_pidinfo(member, PROC_PIDLISTFDS, 0, NULL, 0);
    if (size <= 0)
        return;
    AUTO_FREE struct proc_fdinfo *descriptors = memory_alloc((size_t)size);
    size = proc_pidinfo(member, PROC_PIDLISTFDS, 0, descriptors, size);
    for (int i = 0; i < size / (int)sizeof *descriptors; i++) {
        struct vnode_fdinfo vnode;
        const struct vinfo_stat *file = &vnode.pvi.vi_stat;
        if (descriptors[i].proc_fdtype == PROX_FDTYPE_VNODE &&
            proc_pidfdinfo(member, descriptors[i].proc_fd, PROC_PIDFDVNODEINFO, &vnode,
                           sizeof vnode) == sizeof vnode &&
            S_ISREG(file->vst_mode) && file->vst_nlink == 0)
            held_list_add(list, (struct held_file){false, file->vst_dev, file->vst_ino, true,
                                                   (uint64_t)file->vst_blocks * BLOCK_BYTES});
    }
}

void held_files_begin(struct held_files *held) {
    (void)held;
}

struct held_bytes held_files_weigh(struct held_files *held, const struct process_tree *tree) {
    (void)held;
    struct held_list list = {0};
    for (size_t i = 0; i < tree->count; i++)
        add_open_files(&list, tree->members[i]);
    return held_list_total(&list, (struct held_bytes){0});
}
