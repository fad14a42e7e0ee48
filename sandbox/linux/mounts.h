/* sandbox/linux/mounts.h: which of the host's files a bubblewrap jail shows. */
#pragma once

#include "base/string_list.h"

/* A zeroed set is empty. All is shown read-only, at the path that it has on the host. */
struct mounts {
    struct string_list shown;
    /* Hidden even if they lie in something that is shown. */
    struct string_list hidden;
    /* Pairs: a file that is hidden, and the one that is shown in its place. */
    struct string_list replaced;
    /* Pairs: where a link is, and what it leads to. */
    struct string_list links;
    /* If set, what lies in /usr is taken from here. Borrowed. */
    const char *usr;
};

#define AUTO_MOUNTS AUTO(mounts_free)

/* Libraries and data; with the shell on, all programs too. */
void mounts_add_system(struct mounts *mounts, bool shell);
/* Shows a file or folder. If it is a link, shows its target and the link. */
void mounts_show(struct mounts *mounts, const char *path);
void mounts_hide(struct mounts *mounts, const char *path);
void mounts_replace(struct mounts *mounts, const char *file, const char *by);
/* As mounts_hide, unless it is a system folder, as the homes of some system accounts are. */
void mounts_hide_home(struct mounts *mounts, const char *path);

/* Adds bubblewrap's options. Looks at nothing but the set. */
void mounts_add_options(const struct mounts *mounts, struct string_list *out);
void mounts_free(struct mounts *mounts);

/* Adds the dynamic loaders, which the kernel starts for every program that is not static. */
void mounts_list_loaders(struct string_list *out);
/* Adds the paths that match any of the shell patterns, which spaces separate. */
void mounts_expand(const char *patterns, struct string_list *out);
