#pragma once

#include <clang/AST/DeclTemplate.h>

#include <optional>
#include <string>

/// nvcc writes host code of its own for each kernel and each extended lambda, at namespace scope.
/// So the types that these depend on must have a name there.
namespace cudals::cuda::rules {

struct Unnameable {
  enum class Reason { HostLambda, Local, Private, Unnamed };
  const clang::NamedDecl* decl = nullptr;
  Reason reason = Reason::Local;

  /// Such as "'Step', which is private or protected".
  std::string describe() const;
};

/// Whether it is a private or protected member.
bool isHidden(const clang::Decl& decl);

/// The first such type or template that `arguments` are made of.
std::optional<Unnameable> findUnnameable(llvm::ArrayRef<clang::TemplateArgument> arguments);

/// Why nvcc cannot instantiate `kernel`, as a message; and the declaration to blame.
std::optional<std::pair<std::string, Unnameable>>
faultOfInstance(const clang::FunctionDecl& kernel);

/// Whether code that the host compiles makes this lambda for the device.
bool isExtendedLambda(const clang::CXXRecordDecl& closure);

} // namespace cudals::cuda::rules
