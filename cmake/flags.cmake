# guestroom_flags: what all our code is compiled with. guestroom_warnings: the type check.

add_library(guestroom_warnings INTERFACE)
target_compile_options(guestroom_warnings INTERFACE
  -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wformat-security $<$<BOOL:${GUESTROOM_WERROR}>:-Werror>)

add_library(guestroom_flags INTERFACE)
target_include_directories(guestroom_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(guestroom_flags INTERFACE
  _GNU_SOURCE _FILE_OFFSET_BITS=64 GUESTROOM_VERSION="${PROJECT_VERSION}"
  PRINTF_DIALECT=$<IF:$<BOOL:${MINGW}>,gnu_printf,printf>)
target_compile_options(guestroom_flags INTERFACE -fstack-protector-strong)

include(CheckPIESupported)
check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(guestroom_flags INTERFACE -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed)
endif()

if(GUESTROOM_SANITIZE)
  target_compile_options(guestroom_flags INTERFACE
    -fsanitize=${GUESTROOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(guestroom_flags INTERFACE -fsanitize=${GUESTROOM_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_compile_options(guestroom_flags INTERFACE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

if(GUESTROOM_FUZZ)
  target_compile_options(guestroom_flags INTERFACE -fsanitize=fuzzer-no-link)
endif()
