add_executable(cudals-soak main.cpp typist.cpp ../bench/client.cpp)
target_include_directories(cudals-soak PRIVATE ..)
target_link_libraries(cudals-soak PRIVATE cudals-rpc cudals-text)
target_precompile_headers(cudals-soak REUSE_FROM cudals-support)
set_target_properties(cudals-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(cudals-soak cudals)

add_test(NAME soak COMMAND cudals-soak --steps 150 "${CMAKE_CURRENT_SOURCE_DIR}/cases/dense.cu")
# Its measure of memory is the PSS, which halves while another test has Clang's libraries mapped.
set_tests_properties(soak PROPERTIES TIMEOUT ${patience} RUN_SERIAL TRUE
                     ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache")
