/* sandbox/linux/devices.h: keeps a jail that root starts from changing the host's devices.
 * Its user is then root in all but name and capabilities, and so owns those files: a careless
 * `chmod -R` would reach the host's own /dev/null. */
#pragma once

#include "base/string_list.h"

/* Adds bubblewrap's options for copies of the devices, made in `folder`. Where devices can't be
 * made or used, as on a disk mounted with nodev, the host's own stay. */
void devices_add_copies(const char *folder, struct string_list *options);
