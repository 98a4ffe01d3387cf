cudals_layer(frontend USES model cute)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS headers/*)
cudals_embed(cudals-frontend builtinHeaders "${CMAKE_CURRENT_SOURCE_DIR}/headers" ${headers})
set_source_files_properties(invocation.cpp PROPERTIES COMPILE_DEFINITIONS
  "CUDALS_CLANG_RESOURCES=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
