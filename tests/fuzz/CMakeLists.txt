# The targets reach into layers for parsers that have no public header.
add_library(fuzz-targets OBJECT targets.cpp seeds.cpp)
target_include_directories(fuzz-targets PRIVATE "${PROJECT_SOURCE_DIR}/src"
                           "${PROJECT_SOURCE_DIR}/src/project")
target_precompile_headers(fuzz-targets REUSE_FROM test-helpers)
target_link_libraries(fuzz-targets PUBLIC test-helpers cudals-cli)

add_executable(test-fuzz replay_test.cpp)
target_link_libraries(test-fuzz PRIVATE fuzz-targets)
target_precompile_headers(test-fuzz REUSE_FROM test-helpers)
add_test(NAME fuzz COMMAND test-fuzz)

add_library(fuzz-entry OBJECT entry.cpp)
if(CUDALS_SANITIZER STREQUAL "address")
  add_executable(cudals-fuzz)
  target_link_libraries(cudals-fuzz PRIVATE fuzz-entry fuzz-targets)
  target_link_options(cudals-fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(cudals-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()
