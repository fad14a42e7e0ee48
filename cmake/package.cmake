# What `cmake --install` installs, and the .deb that `cpack` makes of it.

include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})
set(made ${PROJECT_BINARY_DIR}/to-install)

install(TARGETS guestroom)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# Installs what `guestroom ARGUMENTS` prints.
function(guestroom_install_printed arguments folder name)
  install(CODE "
    file(MAKE_DIRECTORY \"${made}\")
    execute_process(COMMAND \"$<TARGET_FILE:guestroom>\" ${arguments}
      OUTPUT_FILE \"${made}/${name}\" RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"guestroom ${arguments} failed; build the program first\")
    endif()")
  install(FILES ${made}/${name} DESTINATION ${folder})
endfunction()

# Installs a file that names the program's path, which `--prefix` can change after the build.
function(guestroom_install_naming_program name folder)
  install(CODE "
    get_filename_component(program \"${CMAKE_INSTALL_BINDIR}/guestroom\" ABSOLUTE
      BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file(\"${PROJECT_SOURCE_DIR}/packaging/linux/${name}.in\" \"${made}/${name}\" @ONLY)")
  install(FILES ${made}/${name} DESTINATION ${folder})
endfunction()

if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  set(GUESTROOM_ZSH_COMPLETIONS ${data}/zsh/site-functions CACHE STRING "Where zsh looks")
  guestroom_install_printed(manual ${CMAKE_INSTALL_MANDIR}/man1 guestroom.1)
  guestroom_install_printed("completions bash" ${data}/bash-completion/completions guestroom)
  guestroom_install_printed("completions zsh" ${GUESTROOM_ZSH_COMPLETIONS} _guestroom)
  guestroom_install_printed("completions fish" ${data}/fish/vendor_completions.d guestroom.fish)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  guestroom_install_naming_program(guestroom.service ${data}/systemd/user)
  guestroom_install_naming_program(guestroom.apparmor ${data}/guestroom)

  set(CPACK_PACKAGE_CONTACT "unknown" CACHE STRING "The .deb's maintainer, as NAME <ADDRESS>")
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION net)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # libedit is loaded at run time, where dpkg-shlibdeps does not see it.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, ca-certificates, libedit2")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpq5)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "An HTTPS server that runs a coding agent on a peer's project in a jail and
returns the edits, and the peer's client for it.")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/packaging/linux/postinst ${PROJECT_SOURCE_DIR}/packaging/linux/postrm)
  include(CPack)
endif()

# What the tests of guestroom.exe share as an agent.
if(WIN32 AND GUESTROOM_TESTS)
  add_executable(stub_agent tests/platforms/stub_agent_windows.c)
  target_link_libraries(stub_agent PRIVATE ws2_32)
endif()
