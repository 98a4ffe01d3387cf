#pragma once

#include <llvm/Support/ErrorHandling.h>

/// Like `assert`, but in every build: `NDEBUG` must stay as Clang's libraries were built. It is for
/// code that runs in a worker, whose death costs one diagnostic.
#define CUDALS_ASSERT(condition)                                                                   \
  ((condition)                                                                                     \
       ? static_cast<void>(0)                                                                      \
       : llvm::reportFatalInternalError(__FILE_NAME__ ": it does not hold that " #condition))
