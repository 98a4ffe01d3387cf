# The library python-grammar: tree-sitter, with the Python grammar that its makers publish on npm.
set(grammar_version 0.23.6)
set(grammar_checksum aab5b860d93dbf84b37fed532f7dacc0468ede5387d0c74911d68f964287662a)
set(grammar_folder "${PROJECT_BINARY_DIR}/tools/tree-sitter-python-${grammar_version}")
set(CUDALS_PYTHON_GRAMMAR "${grammar_folder}/package" CACHE PATH
    "The unpacked package tree-sitter-python ${grammar_version}; by default npm gets it")

if(NOT EXISTS "${CUDALS_PYTHON_GRAMMAR}/src/parser.c")
  find_program(NPM npm REQUIRED)
  file(MAKE_DIRECTORY "${grammar_folder}")
  execute_process(COMMAND "${NPM}" pack --ignore-scripts --loglevel=error
                          tree-sitter-python@${grammar_version}
                  WORKING_DIRECTORY "${grammar_folder}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  set(archive "${grammar_folder}/tree-sitter-python-${grammar_version}.tgz")
  file(SHA256 "${archive}" checksum)
  if(NOT checksum STREQUAL grammar_checksum)
    message(FATAL_ERROR "${archive} does not have the expected checksum.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${grammar_folder}"
       PATTERNS package/src package/LICENSE)
endif()

find_path(TREE_SITTER_INCLUDE_DIR tree_sitter/api.h REQUIRED)
find_library(TREE_SITTER_LIBRARY tree-sitter REQUIRED)
add_library(python-grammar STATIC "${CUDALS_PYTHON_GRAMMAR}/src/parser.c"
            "${CUDALS_PYTHON_GRAMMAR}/src/scanner.c")
target_include_directories(python-grammar PRIVATE "${CUDALS_PYTHON_GRAMMAR}/src")
target_include_directories(python-grammar SYSTEM INTERFACE "${TREE_SITTER_INCLUDE_DIR}")
target_link_libraries(python-grammar PUBLIC "${TREE_SITTER_LIBRARY}")
