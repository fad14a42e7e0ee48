#include "transfer/archive/member.h"

bool members_corrupt(struct error *err, const char *cause) {
    return error_set(err, ERROR_ARCHIVE_CORRUPT,
                     "the archive is damaged: %s; make it again and send all of it", cause);
}

bool members_unknown(struct error *err) {
    return error_set(err, ERROR_ARCHIVE_FORMAT,
                     "the project is not an archive; send a zip, or a tar that is plain or "
                     "compressed once with gzip, bzip2, xz or zstd");
}
