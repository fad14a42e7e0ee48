cmake_minimum_required(VERSION 3.16)
project(guestroom VERSION 0.2.0 LANGUAGES C DESCRIPTION "Lend your AI models, not your machine")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GUESTROOM_TESTS "Build the unit tests" OFF)
option(GUESTROOM_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(GUESTROOM_WERROR "Treat warnings as errors" OFF)
set(GUESTROOM_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(cmake/flags.cmake)
include(cmake/libraries.cmake)
include(cmake/embed.cmake)
include(cmake/sources.cmake)

# Everything but main, so that tests link what the program links.
guestroom_sources(sources base policy auth transfer sandbox agents gateway client server cli)
list(FILTER sources EXCLUDE REGEX "^(cli/main\\.c|sandbox/helper/)")
# It only writes text, so it is built and tested on every platform.
list(APPEND sources sandbox/macos/seatbelt_profile.c)
add_library(core STATIC ${sources})
target_link_libraries(core PUBLIC guestroom_flags guestroom_libraries PRIVATE guestroom_warnings)

file(GLOB descriptors CONFIGURE_DEPENDS agents/descriptor/built_in/*.json)
guestroom_embed(core descriptor_assets ${descriptors})
file(GLOB page CONFIGURE_DEPENDS server/admin/page/*)
guestroom_embed(core page_assets ${page})
file(GLOB git_scripts CONFIGURE_DEPENDS server/git/scripts/*)
guestroom_embed(core git_script_assets ${git_scripts})
guestroom_embed(core price_assets ${PROJECT_SOURCE_DIR}/policy/prices/genai-prices.json)
include(cmake/helper.cmake)

add_executable(guestroom cli/main.c)
target_link_libraries(guestroom PRIVATE core guestroom_warnings)

include(cmake/tests.cmake)
include(cmake/package.cmake)
