# A file's name says where it is built: *_posix.c, *_linux.c, *_macos.c, *_windows.c, or everywhere.

if(WIN32)
  set(other_platforms "posix|linux|macos")
elseif(APPLE)
  set(other_platforms "linux|windows")
else()
  set(other_platforms "macos|windows")
endif()

# guestroom_sources(VARIABLE FOLDER...) lists this platform's C files in the folders.
function(guestroom_sources variable)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  list(FILTER found EXCLUDE REGEX "_(${other_platforms})\\.c$")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
