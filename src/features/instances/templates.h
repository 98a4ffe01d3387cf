#pragma once

#include "cudals/cuda/instance_sampler.h"
#include "cudals/model/instances.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace clang {
class NamedDecl;
}

namespace cudals::features {

/// A template that the file defines, with the instances that the translation unit asks for.
struct FileTemplate {
  /// The function or class inside the `template <…>`.
  const clang::NamedDecl* pattern = nullptr;
  /// Up to its `instances`.
  model::Template described;
  std::vector<const clang::NamedDecl*> instances;
  const clang::NamedDecl* shown = nullptr;
};

/// In order of position, and as yet without instances.
std::vector<FileTemplate> templatesOf(const frontend::ParsedUnit& unit);

/// Lists each template's instances, and instantiates the one to show. That is the one which the
/// query names; or else one that another shown instance uses, so that a kernel and its helpers fit
/// together; or else the first.
void chooseInstances(std::vector<FileTemplate>& templates, const model::InstancesQuery& query,
                     const frontend::ParsedUnit& unit, cuda::InstanceSampler& sampler);

/// Visits the declarations that hold an instance's code: a function, and each generic lambda in it
/// as its first instance; or the members of a class.
void forEachPart(const clang::NamedDecl& instance,
                 llvm::function_ref<void(const clang::Decl&)> visit);

} // namespace cudals::features
