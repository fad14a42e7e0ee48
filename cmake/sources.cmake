# A file's path says where it is built. One in a folder named posix, linux, macos or windows, or
# whose name ends in such a word, is built on that platform alone.

if(WIN32)
  set(other_platforms "posix|linux|macos")
elseif(APPLE)
  set(other_platforms "linux|windows")
else()
  set(other_platforms "macos|windows")
endif()

# guestroom_sources(VARIABLE FOLDER...) lists this platform's C files in and below the folders.
function(guestroom_sources variable)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  list(FILTER found EXCLUDE REGEX "[/_](${other_platforms})(/|\\.c$)")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
