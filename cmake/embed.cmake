# guestroom_embed(TARGET TABLE FILE...) builds files into the program, as
# `const struct asset TABLE[]` (base/asset.h). Run as a script, this file writes that table.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(guestroom_embed target table)
    set(output ${PROJECT_BINARY_DIR}/${table}.c)
    string(REPLACE ";" "|" files "${ARGN}")
    add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
      COMMAND ${CMAKE_COMMAND} -DTABLE=${table} -DFILES=${files} -DOUTPUT=${output}
              -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

string(REPLACE "|" ";" files "${FILES}")
set(rows "")
foreach(path IN LISTS files)
  get_filename_component(name "${path}" NAME)
  file(SIZE "${path}" size)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${bytes}\", ${size}},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/asset.h\"\nconst struct asset ${TABLE}[] = {\n${rows}    {0, 0, 0},\n};\n")
