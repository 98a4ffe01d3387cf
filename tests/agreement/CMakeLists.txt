# Each installation has a test of its own, so that one that is missing shows as skipped.
add_executable(test-agreement trial.cpp cute_test.cpp dialect_test.cpp edits_test.cpp figures_test.cpp
               installations_test.cpp projects_test.cpp)
target_link_libraries(test-agreement PRIVATE test-helpers cudals-scheduler)
target_precompile_headers(test-agreement REUSE_FROM test-helpers)
set_target_properties(test-agreement PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
add_dependencies(test-agreement cudals)
foreach(tag IN ITEMS dialect edits figures projects cuda12 pytorch cute)
  add_test(NAME agreement-${tag} COMMAND test-agreement "[${tag}]")
  set_tests_properties(agreement-${tag} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${patience})
endforeach()
