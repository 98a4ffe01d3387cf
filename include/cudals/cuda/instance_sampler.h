#pragma once

#include "cudals/frontend/parsed_unit.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace clang {
class FunctionDecl;
class TemplateArgument;
} // namespace clang

namespace cudals::cuda {

/// Instantiates a part of what a translation unit asks for.
///
/// A dispatch macro asks for dozens of instances of a kernel, and with CuTe each takes seconds. To
/// show a template, one is enough. So each template gets its first instance, and more only while
/// they are cheap, as those of launchers and thin wrappers are. The cost is counted in bytes of
/// AST, which gives the same sample on every machine. A library's template is followed only if one
/// of its arguments is the user's own, since only then can it lead back to the user's code.
class InstanceSampler {
public:
  /// Whose templates are the user's own.
  enum class Scope {
    File,
    /// The file's, and those of the project that come after its start, and so can use it.
    FromFileOn,
    /// All of the project's. Those of the main file get every instance.
    Project,
  };

  /// `unit` is thorough and has deferred its templates. It must stay unfinished.
  InstanceSampler(frontend::ParsedUnit& unit, Scope scope);

  /// Takes the sample. It can be called again, for what `instantiate` has asked for since.
  void sample();
  /// Instantiates `function` whatever that costs, unless it has a body or has failed.
  void instantiate(const clang::FunctionDecl& function);
  /// The functions with a body that the file defines or that lead to one of those, as far as they
  /// are the project's and no templates.
  std::vector<const clang::FunctionDecl*> functionsLeadingToFile() const;
  /// Instantiates what the checks would follow from `functions`, in libraries too.
  void completeCallees(std::vector<const clang::FunctionDecl*> functions);

private:
  struct Request {
    clang::SourceLocation place;
    /// The instance that asked; null for plain code.
    const clang::FunctionDecl* asker = nullptr;
  };
  struct Spent {
    int instances = 0;
    std::size_t bytes = 0;
  };

  void takeRequests(const clang::FunctionDecl* asker);
  bool isOwn(clang::SourceLocation place) const;
  bool isOwn(const clang::Decl& decl);
  bool isOwn(const clang::TemplateArgument& argument);
  bool canAfford(const clang::FunctionDecl& function) const;

  frontend::ParsedUnit& unit_;
  Scope scope_;
  std::deque<const clang::FunctionDecl*> waiting_;
  llvm::DenseMap<const clang::FunctionDecl*, Request> requests_;
  /// By pattern.
  llvm::DenseMap<const clang::FunctionDecl*, Spent> spent_;
  llvm::DenseMap<const clang::Decl*, bool> ownership_;
  int count_ = 0;
};

} // namespace cudals::cuda
