/* client/select/git_config.h: looks up one setting in git's configuration files. */
#pragma once

/* Where `file`, or one that it includes, sets `section`.`key`, puts the last value in *value.
 * Conditional includes are not followed. */
void git_config_read(const char *file, const char *section, const char *key, char **value);

/* A path as git's files give one: from the home folder after "~/", and else from `folder`. */
char *git_config_path(const char *folder, const char *path);
