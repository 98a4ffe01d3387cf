cudals_layer(project USES catalog)

include(python_grammar.cmake)
target_link_libraries(cudals-project PRIVATE python-grammar)
target_include_directories(cudals-project PRIVATE .)
