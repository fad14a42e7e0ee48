# guestroom_libraries: what the program links. scripts/install-packages installs them.

option(GUESTROOM_STATIC "On Windows, make one .exe that needs no DLL" OFF)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)

set(modules libmicrohttpd libcurl gnutls jansson sqlite3 libarchive libgit2 nettle
  libxxhash zlib liblzma libzstd)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND modules libseccomp)
endif()
pkg_check_modules(modules REQUIRED IMPORTED_TARGET ${modules})

# mbedtls 2 has no pkg-config file.
find_path(MBEDTLS_INCLUDE mbedtls/x509_crt.h REQUIRED)
find_library(MBEDX509 mbedx509 REQUIRED)
find_library(MBEDCRYPTO mbedcrypto REQUIRED)
# Nor has librsync.
find_path(RSYNC_INCLUDE librsync.h REQUIRED)
find_library(RSYNC rsync REQUIRED)

add_library(guestroom_libraries INTERFACE)
target_include_directories(guestroom_libraries SYSTEM INTERFACE ${MBEDTLS_INCLUDE} ${RSYNC_INCLUDE})
target_link_libraries(guestroom_libraries INTERFACE
  PkgConfig::modules ${MBEDX509} ${MBEDCRYPTO} ${RSYNC} BZip2::BZip2 Threads::Threads
  ${CMAKE_DL_LIBS})

if(NOT WIN32)
  # They ask the router for a port. libnatpmp has no pkg-config file.
  find_path(MINIUPNPC_INCLUDE miniupnpc.h PATH_SUFFIXES miniupnpc REQUIRED)
  find_path(NATPMP_INCLUDE natpmp.h REQUIRED)
  find_library(MINIUPNPC_LIBRARY miniupnpc REQUIRED)
  find_library(NATPMP_LIBRARY natpmp REQUIRED)
  target_include_directories(guestroom_libraries SYSTEM INTERFACE
    ${MINIUPNPC_INCLUDE} ${NATPMP_INCLUDE})
  target_link_libraries(guestroom_libraries INTERFACE ${MINIUPNPC_LIBRARY} ${NATPMP_LIBRARY})
endif()

if(WIN32)
  target_compile_options(guestroom_flags INTERFACE
    -include ${PROJECT_SOURCE_DIR}/base/os/windows/prelude.h)
  target_compile_definitions(guestroom_flags INTERFACE _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
  if(GUESTROOM_STATIC)
    target_compile_definitions(guestroom_libraries INTERFACE
      CURL_STATICLIB GNUTLS_INTERNAL_BUILD LIBARCHIVE_STATIC LIBRSYNC_STATIC_DEFINE LZMA_API_STATIC)
    # Static libraries show their private names, and these are ours too.
    foreach(name hex_encode hex_decode utf8_encode)
      target_compile_definitions(guestroom_libraries INTERFACE ${name}=guestroom_${name})
    endforeach()
    target_link_libraries(guestroom_libraries INTERFACE -static ${modules_STATIC_LDFLAGS})
  endif()
  target_link_libraries(guestroom_libraries INTERFACE ws2_32 iphlpapi bcrypt ntdll ssp)
endif()
