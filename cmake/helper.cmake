# The jail's helper (sandbox/helper/) is a program of its own that the main one carries inside it.
# It links libc alone, so it is never built with sanitizers.

if(WIN32)
  guestroom_embed(core helper_assets)
  return()
endif()

guestroom_sources(helper_sources sandbox/helper sandbox/process_tree)
list(APPEND helper_sources base/os/posix/descriptor.c)
if(NOT APPLE)
  list(APPEND helper_sources sandbox/linux/landlock.c)
endif()
add_executable(guestroom-helper ${helper_sources})
target_link_libraries(guestroom-helper PRIVATE guestroom_warnings)
target_include_directories(guestroom-helper PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(guestroom-helper PRIVATE _GNU_SOURCE PRINTF_DIALECT=printf)
target_compile_options(guestroom-helper PRIVATE
  -O2 -g0 -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
set_target_properties(guestroom-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY helper)
if(NOT APPLE)
  target_link_options(guestroom-helper PRIVATE -s -Wl,-z,relro,-z,now,-z,noexecstack)
endif()

add_dependencies(core guestroom-helper)
guestroom_embed(core helper_assets ${PROJECT_BINARY_DIR}/helper/guestroom-helper)
