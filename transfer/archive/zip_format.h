/* transfer/archive/zip_format.h: the constants of PKWARE's APPNOTE that a reader needs. */
#pragma once

#define ZIP_LOCAL "PK\3\4"
#define ZIP_DESCRIPTOR "PK\7\10"
#define ZIP_CENTRAL "PK\1\2"
#define ZIP_END "PK\5\6"
#define ZIP_END64 "PK\6\6"
#define ZIP_LOCATOR "PK\6\7"

enum { ZIP_FLAG_ENCRYPTED = 1 };
enum { ZIP_STORED = 0, ZIP_DEFLATE = 8, ZIP_BZIP2 = 12, ZIP_ZSTD = 93, ZIP_XZ = 95 };
enum { ZIP_FIELD_64 = 1, ZIP_FIELD_TIME = 0x5455, ZIP_FIELD_NAME = 0x7075 };
enum { ZIP_SYSTEM_UNIX = 3, ZIP_SYSTEM_MACOS = 19 };
enum { ZIP_MODE_TYPE = 0170000, ZIP_MODE_FOLDER = 0040000, ZIP_MODE_LINK = 0120000 };
