/* sandbox/linux/overlay.h: shows a jail its project through an overlay, so that no file of the
 * project is ever written to. What the jail writes lies in its scratch folder. */
#pragma once

#include "sandbox/jail.h"

/* Adds bubblewrap's options, which it has since 0.11. `place` is the project's path in the jail. */
MUST_CHECK bool overlay_add_options(const struct jail_spec *spec, const char *place,
                                    struct string_list *out, struct error *err);
/* Once the jail is gone: moves what it wrote into the project. It only renames and removes, reads
 * no file and follows no link. */
MUST_CHECK bool overlay_fold(const struct jail_spec *spec, struct error *err);
