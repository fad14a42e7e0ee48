/* transfer/tree/link_target.h: an absolute link into a tree leads nowhere once the tree is on
 * another machine, so it travels as a relative one. */
#pragma once

/* The relative target that does the same for the link at `path`, in a tree whose top is spelt
 * `top`. NULL unless `target` is absolute and stays in the tree. It judges the text alone. */
char *link_target_relative(const char *top, const char *path, const char *target);
/* The same for a tree on this machine, whose real path `target` may reach through other links. */
char *link_target_relative_here(const char *real_top, const char *path, const char *target);
