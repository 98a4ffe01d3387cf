#pragma once

#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

namespace cudals::frontend {

/// Told as Clang enters and leaves each piece of work on a template.
class InstantiationWatcher : public clang::TemplateInstantiationCallback {
public:
  using Work = clang::Sema::CodeSynthesisContext;

  void initialize(const clang::Sema&) override {}
  void finalize(const clang::Sema&) override {}
  void atTemplateBegin(const clang::Sema&, const Work&) override {}
  void atTemplateEnd(const clang::Sema&, const Work&) override {}

protected:
  /// What `work` instantiates the definition of, if that is a `Kind`.
  template <class Kind>
  static Kind* instantiated(const Work& work) {
    return work.Kind == Work::TemplateInstantiation ? llvm::dyn_cast_or_null<Kind>(work.Entity)
                                                    : nullptr;
  }
};

} // namespace cudals::frontend
