# The man page, the command reference and the bash completion, made from the command line's own tables.

add_executable(gembed-reference host/cli/reference.c)
target_link_libraries(gembed-reference PRIVATE gembed_commands)

set(GEMBED_REFERENCE_DIR ${PROJECT_BINARY_DIR}/reference)
set(reference_files gembed-gpu.1 commands.md gembed-gpu.bash)
list(TRANSFORM reference_files PREPEND ${GEMBED_REFERENCE_DIR}/)
add_custom_command(OUTPUT ${reference_files}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${GEMBED_REFERENCE_DIR}
  COMMAND gembed-reference ${reference_files}
  DEPENDS gembed-reference gembed # the defaults and the choices come from the library
  COMMENT "Writing the man page, the command reference and the completion"
  VERBATIM)
add_custom_target(gembed_reference_files ALL DEPENDS ${reference_files})
add_dependencies(product gembed_reference_files)
