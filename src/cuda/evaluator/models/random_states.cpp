// cuRAND's device functions, as far as they touch the generator's state.

#include "libraries.h"

#include "cudals/cuda/evaluator/syntax.h"

namespace cudals::cuda::evaluator {

using namespace clang;

void announceRandomState(DeviceRun& run, const Call& call) {
  if (!call.facts.name.starts_with("curand"))
    return;
  for (const auto& [parameter, address] : llvm::zip(call.callee->parameters(), call.arguments)) {
    const QualType state = parameter->getType()->getPointeeType();
    const StringRef name = state.isNull() ? "" : identifierOf(state->getAsRecordDecl());
    // The threads of a block share one state of the Mersenne Twister by design.
    if (!name.starts_with("curandState") || name.contains("Mtgp"))
      continue;
    const Value next = run.fresh(Scalar::Varies);
    Access access{.site = run.siteOf(call.source(parameter->getFunctionScopeIndex())),
                  .address = address,
                  .size = run.program.sizeOf(state),
                  .isUpdate = call.facts.name != "curand_init",
                  .isSample = true};
    if (access.isUpdate)
      run.announce(access);
    access.kind = AccessKind::Write;
    access.value = &next;
    run.announce(access);
  }
}

} // namespace cudals::cuda::evaluator
