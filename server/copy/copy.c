#include "server/copy/copy.h"

#include "base/file.h"
#include "base/os/clone.h"
#include "sandbox/probe/probe.h"
#include "server/copy/family.h"
#include "server/git/git_folder.h"
#include "server/run/folders.h"
#include "server/run/home_record.h"
#include "server/run/recorder.h"
#include "server/run/space.h"
#include "server/store/settings.h"
#include "server/store/workspaces.h"
#include "server/worker/worker.h"

/* From this size on, a workspace is worth the ways in which an overlay differs from a disk. */
#define LARGE_BYTES ((uint64_t)(64 * MB))
/* And from this on, even where it has no runs beside it. */
#define HUGE_BYTES ((uint64_t)GB)

struct copying {
    const struct peer *peer;
    const struct limits *limits;
    struct copy_request asked;
    struct lease *lease;
    struct pin *source;
    /* A member of the family that the copy joins, if that is not the source. */
    struct pin *other;
    const char *relative;
    bool has_base, is_shared;
    struct home_record home;
};

static void copying_free(struct copying *copying) {
    pin_release(&copying->other);
    pin_release(&copying->source);
    home_record_free(&copying->home);
    lease_release(&copying->lease);
}

static bool has_shared_tree(const char *folder) {
    AUTO_FREE char *mark = workspace_mark_path(folder);
    return file_exists(mark);
}

static bool is_large(const char *folder, uint64_t bytes) {
    return family_has(folder) || bytes >= LARGE_BYTES + home_record_bytes(folder);
}

static bool check_source(const struct pin *source, int64_t version, const struct limits *limits,
                         struct error *err) {
    const struct lease as_pinned = {source->service, source->id, source->folder,
                                    .version = source->version};
    return lease_check_version(&as_pinned, version, err) && lease_verify(&as_pinned, limits, err);
}

static bool has_reflinks(const char *folder) {
    static const char name[] = "reflink";
    AUTO_CLOSE int fd = os_open_scratch(folder);
    AUTO_DIR struct dir *dir = dir_open(folder);
    bool cloned = fd >= 0 && dir && os_write(fd, "x", 1) && dir_clone_file(fd, dir, name);
    return cloned && dir_remove_file(dir, name);
}

static uint64_t base_inode(const char *folder) {
    AUTO_FREE char *base = workspace_base_path(folder);
    struct file_stamp stamp;
    return os_stat(base, &stamp) ? stamp.inode : 0;
}

static bool is_relative(const struct copying *copying, const char *folder) {
    return base_inode(folder) == base_inode(copying->lease->folder) && family_has(folder) &&
           has_shared_tree(folder) == copying->is_shared;
}

/* An uploaded tree is never shared, since its own runs write to it. Its first copy is. */
static bool find_relative(struct copying *copying, struct error *err) {
    struct service *service = copying->lease->service;
    const char *source = copying->source->folder;
    if (is_relative(copying, source))
        copying->relative = source;
    /* Whoever holds a pin that another may wait for takes no second, so no two wait in a circle. */
    bool may_be_awaited = copying->is_shared ? has_shared_tree(source) : family_has(source);
    AUTO_STRINGS struct string_list ids = {0};
    if (!may_be_awaited && !workspaces_of_peer(service->store, copying->peer->id, &ids, err))
        return false;
    /* The latest is the most like the source. */
    for (size_t i = ids.count; !copying->relative && i-- > 0;) {
        AUTO_FREE char *folder = folder_path(service->state, WORKSPACES, ids.items[i]);
        struct error unfit;
        if (!is_relative(copying, folder) ||
            !pin_take(service, copying->peer, ids.items[i], &copying->other, &unfit))
            continue;
        if (is_relative(copying, folder) &&
            check_source(copying->other, 0, copying->limits, &unfit))
            copying->relative = copying->other->folder;
        else
            pin_release(&copying->other);
    }
    return true;
}

static bool plan_sharing(struct copying *copying, bool reflinks, struct error *err) {
    const struct pin *source = copying->source;
    const char *folder = copying->lease->folder;
    AUTO_FREE char *theirs = workspace_base_for_copy(source->folder);
    AUTO_FREE char *base = workspace_base_path(folder);
    copying->has_base = is_large(source->folder, source->bytes) && os_link(theirs, base);
    if (!copying->has_base)
        return true;
    struct service *service = source->service;
    AUTO_POLICY struct policy policy = {0};
    AUTO_FREE char *mark = workspace_mark_path(folder);
    if (!settings_policy(service->store, copying->peer->name, &policy, err))
        return false;
    bool is_huge = source->bytes >= HUGE_BYTES + home_record_bytes(source->folder);
    copying->is_shared = !reflinks && (is_huge || !copying->asked.own_files) &&
                         sandbox_has_overlays(service->state, &policy);
    if (copying->is_shared && !file_replace(mark, "", 0, SURVIVE_POWER_CUT, err))
        return false;
    return find_relative(copying, err);
}

static bool takes_all(const struct copying *copying) {
    return copying->source->idle && !copying->asked.project_only;
}

/* A home that a run has, or that a newer guestroom kept, stays behind. */
static bool plan_home(struct copying *copying, struct error *err) {
    AUTO_FREE char *theirs = path_join(copying->source->folder, KEPT_HOME);
    AUTO_FREE char *own = path_join(copying->lease->folder, KEPT_HOME);
    struct error newer;
    return !takes_all(copying) ||
           !home_record_load(copying->source->folder, &copying->home, &newer) ||
           !file_exists(theirs) || folder_make(own, err);
}

/* These files never change. If a run in the source drops them meanwhile, the copy has none. */
static uint64_t link_git_files(const struct copying *copying, const char *list) {
    const char *folder = copying->lease->folder;
    int64_t count = git_folder_count(copying->source->folder, list, NULL);
    AUTO_FREE char *own_list = path_join(folder, list);
    struct error unheard;
    bool linked = count > 0 && folder_make(own_list, &unheard);
    for (int64_t number = 1; linked && number <= count; number++) {
        AUTO_FREE char *theirs = git_folder_file(copying->source->folder, list, number);
        AUTO_FREE char *own = git_folder_file(folder, list, number);
        linked = os_link(theirs, own);
    }
    if (!linked)
        git_folder_discard(folder, list);
    uint64_t bytes = 0;
    git_folder_count(folder, list, &bytes);
    return bytes;
}

static bool fill(struct copying *copying, struct error *err) {
    const struct limits *limits = copying->limits;
    struct lease *lease = copying->lease;
    struct tree_job job = {JOB_COPY, lease->folder, .limits = *limits,
                           .source = copying->source->folder, .source_is_idle = takes_all(copying)};
    lease->peer_id = copying->peer->id;
    if (!space_allow(lease, limits, &job.limits.disk_bytes, err) ||
        !folder_make(lease->folder, err))
        return false;
    job.reflinks = has_reflinks(lease->folder);
    if (!plan_sharing(copying, job.reflinks, err) || !plan_home(copying, err))
        return false;
    job.donor = copying->is_shared ? copying->relative : NULL;
    uint64_t bytes = 0;
    struct copy_result result;
    if (!worker_copy(&job, &bytes, &result, err))
        return false;
    if (result.is_partial)
        free(STEAL(copying->home.setup));
    if (!copying->asked.project_only)
        bytes += link_git_files(copying, GIT_HISTORY) + link_git_files(copying, GIT_UNAPPLIED);
    return home_record_save(lease->folder, &copying->home, err) &&
           (!copying->has_base ||
            (copying->relative
                 ? family_join(lease->service->store, lease->folder, copying->relative, err)
                 : family_found(lease->folder, result.shared_bytes, err))) &&
           lease_end_change(lease, bytes, err);
}

bool copy_make(struct service *service, const struct peer *peer, const struct limits *limits,
               struct copy_request asked, struct lease **out, struct error *err) {
    AUTO(copying_free) struct copying copying = {peer, limits, .asked = asked};
    if (!space_check_disk(service, limits, err) ||
        !pin_take(service, peer, asked.source, &copying.source, err) ||
        !check_source(copying.source, asked.version, limits, err) ||
        !lease_new(service, peer, &copying.lease, err) || !fill(&copying, err))
        return false;
    /* The source is still pinned, so it does not make way for its own copy. */
    if (!space_make_fit(copying.lease, limits, err)) {
        copying.lease->doomed = true;
        return false;
    }
    *out = STEAL(copying.lease);
    return true;
}

bool copy_unshare(struct lease *lease, const struct limits *limits, struct error *err) {
    if (!has_shared_tree(lease->folder))
        return true;
    lease_bar_copies(lease);
    if (!worker_run(&(struct tree_job){JOB_UNSHARE, lease->folder, .limits = *limits}, err))
        return error_prefix(err, "the workspace cannot get files of its own");
    lease_admit_copies(lease);
    return true;
}

bool copy_prefers_overlay(const struct run *run) {
    return is_large(run->lease->folder, run->lease->bytes) &&
           sandbox_has_overlays(run->service->state, &run->terms.policy);
}

bool copy_prepare_run(struct run *run, struct error *err) {
    const struct policy *policy = &run->terms.policy;
    if (!has_shared_tree(run->lease->folder))
        return true;
    if (!sandbox_has_overlays(run->service->state, policy))
        return copy_unshare(run->lease, &run->terms.limits, err);
    bool is_first_run = !file_exists(run->lease->conversation);
    if (is_first_run && policy->on[CONTROL_EDITS] && agent_info(run->terms.agent)->needs_model)
        recorder_notice(run, "This workspace shares its files with others on the host. The agent "
                             "can move a folder with `mv`, but not with `git mv`; --fresh gives it "
                             "files of its own.");
    return true;
}
