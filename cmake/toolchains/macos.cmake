# Cross-compiles for macOS with the zig on PATH. CMAKE_FIND_ROOT_PATH names the libraries' folder.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER zig cc -target aarch64-macos)
set(CMAKE_C_ARCHIVE_CREATE "zig ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_INSTALL_NAME_TOOL true)
set(CMAKE_INSTALL_LIBDIR lib)

include(${CMAKE_CURRENT_LIST_DIR}/target-only.cmake)
