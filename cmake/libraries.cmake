# guestroom_libraries: what the program links. scripts/install-packages installs them.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)

set(modules libmicrohttpd libcurl jansson sqlite3 libarchive libgit2 nettle libxxhash
  zlib liblzma libzstd)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND modules libseccomp)
endif()
pkg_check_modules(modules REQUIRED IMPORTED_TARGET ${modules})

# mbedtls 2 has no pkg-config file.
find_path(MBEDTLS_INCLUDE mbedtls/x509_crt.h REQUIRED)
find_library(MBEDX509 mbedx509 REQUIRED)
find_library(MBEDCRYPTO mbedcrypto REQUIRED)

add_library(guestroom_libraries INTERFACE)
target_include_directories(guestroom_libraries SYSTEM INTERFACE ${MBEDTLS_INCLUDE})
target_link_libraries(guestroom_libraries INTERFACE
  PkgConfig::modules ${MBEDX509} ${MBEDCRYPTO} BZip2::BZip2 Threads::Threads)
