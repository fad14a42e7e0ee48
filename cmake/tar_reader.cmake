# Only libarchive's tar reader is used, but its shared library brings libxml2, ICU and libstdc++: a
# fifth of the start-up time and 2 MB of memory. Linked in, the reader gets its fixes only by a rebuild.
option(GUESTROOM_STATIC_TAR_READER "Link libarchive statically, where that works" ON)

if(GUESTROOM_STATIC_TAR_READER AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_library(STATIC_LIBARCHIVE libarchive.a)
  if(STATIC_LIBARCHIVE)
    include(CheckCSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES ${STATIC_LIBARCHIVE})
    check_c_source_compiles("#include <archive.h>
      int main(void) { return archive_read_support_format_tar(archive_read_new()); }"
      TAR_READER_LINKS_ALONE)
    unset(CMAKE_REQUIRED_LIBRARIES)
  endif()
  if(TAR_READER_LINKS_ALONE)
    # It comes first, so --as-needed drops the shared one.
    target_link_libraries(guestroom_flags INTERFACE ${STATIC_LIBARCHIVE})
  endif()
endif()
