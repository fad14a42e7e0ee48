/* transfer/archive/zip_read.h: the members of a zip file.
 * libarchive's reader (3.6 to 3.8) refuses some sound zips, which two tests show:
 * test_a_zip_may_end_in_a_long_comment and test_a_link_in_a_zip_may_be_compressed_like_a_file.
 * It also gets names wrong: see zip_directory.h. */
#pragma once

#include "transfer/archive/member.h"

/* By the first four bytes. */
bool zip_is_marked(const char *head);
MUST_CHECK bool zip_read(int fd, const struct member_visitor *visitor, struct error *err);
