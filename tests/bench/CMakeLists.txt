add_executable(cudals-bench main.cpp client.cpp editing_run.cpp growth.cpp)
target_link_libraries(cudals-bench PRIVATE cudals-rpc cudals-model)
target_precompile_headers(cudals-bench REUSE_FROM cudals-support)
set_source_files_properties(main.cpp growth.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CUDALS_BENCH_CASES=\"${CMAKE_CURRENT_SOURCE_DIR}/cases\"")
set_target_properties(cudals-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(cudals-bench cudals)
