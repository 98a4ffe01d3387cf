#include "held_errors.h"

#include "instantiation_watcher.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

namespace cudals::frontend {
namespace {

using namespace clang;

class Releaser : public InstantiationWatcher {
public:
  Releaser(std::vector<HeldError>& errors, std::function<void()> before,
           std::function<void(HeldError)> release)
      : errors_(errors), before_(std::move(before)), release_(std::move(release)) {}

  void atTemplateBegin(const Sema&, const Work& work) override {
    const auto* function = instantiated<FunctionDecl>(work);
    if (function == nullptr)
      return;
    before_();
    const FunctionDecl* pattern =
        errors_.empty() ? nullptr : function->getTemplateInstantiationPattern();
    if (pattern == nullptr)
      return;
    const HeldError place = HeldError::in(*pattern);
    std::erase_if(errors_, [&](const HeldError& error) {
      if (error.offset != place.offset || error.path != place.path)
        return false;
      if (!error.needsType || (!error.type.isNull() && error.type->isIncompleteType()))
        release_(error);
      return true;
    });
  }

private:
  std::vector<HeldError>& errors_;
  std::function<void()> before_;
  std::function<void(HeldError)> release_;
};

} // namespace

HeldError HeldError::in(const FunctionDecl& pattern) {
  const SourceManager& sources = pattern.getASTContext().getSourceManager();
  const SourceLocation name = sources.getExpansionLoc(pattern.getLocation());
  return {.path = sources.getFilename(name).str(), .offset = sources.getFileOffset(name)};
}

void HeldErrors::watch(Sema& sema, std::function<void()> before,
                       std::function<void(HeldError)> release) {
  sema.TemplateInstCallbacks.push_back(
      std::make_unique<Releaser>(errors, std::move(before), std::move(release)));
}

} // namespace cudals::frontend
