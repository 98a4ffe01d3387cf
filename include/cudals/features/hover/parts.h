#pragma once

#include "cudals/cuda/kernels.h"
#include "cudals/features/cuda_names.h"
#include "cudals/features/names.h"
#include "cudals/model/hover.h"

#include <clang/AST/PrettyPrinter.h>
#include <clang/AST/Type.h>

#include <string>
#include <vector>

/// The parts that hovers are made of. Strings are prose, unless they are said to be code.
namespace cudals::features::hover {

struct Context {
  explicit Context(const frontend::ParsedUnit& parsed)
      : unit(parsed), names(parsed), values(parsed) {}

  bool isCuda() const { return unit.source().options.language == project::Language::Cuda; }

  const frontend::ParsedUnit& unit;
  CudaNames names;
  cuda::KnownValues values;
};

// signature.cpp
clang::PrintingPolicy policyOf(const clang::ASTContext& context);
/// The declaration as code, without its body and with its CUDA specifiers.
std::string signatureOf(const clang::NamedDecl& decl);
/// "`size_t` (`unsigned long`)".
std::string describeType(clang::QualType type, const clang::ASTContext& context);
/// The value of a constant expression, as code. Empty if it is none.
std::string constantValueOf(const clang::Expr& expression, const clang::ASTContext& context);

// cute.cpp
/// The type on one line in CuTe's notation, if it is one of CuTe's.
std::optional<std::string> cuteNotationOf(clang::QualType type, const clang::ASTContext& context);
/// Adds what `cute::print` gives for the type, its figures and a drawing. False for any other type.
bool addCuteType(clang::QualType type, const clang::ASTContext& context, model::Hover& hover);

// comments.cpp
/// The comment that ends just above the line of `start`, or else the one after `end` on its line.
std::string commentAround(const clang::SourceManager& sources, clang::SourceLocation start,
                          clang::SourceLocation end);
/// That of any declaration of `decl` or of its pattern, or else of a method that it overrides.
std::string commentOf(const clang::NamedDecl& decl);

// declarations.cpp
model::Hover describeName(Context& context, const Name& name);
model::Hover describeDecl(Context& context, const clang::NamedDecl& decl,
                          const Name* use = nullptr);
/// "Size: 8 bytes, aligned to 4". Empty for a type without a layout.
std::string describeLayout(clang::QualType type, const clang::ASTContext& context);

// kernels.cpp
/// Launch bounds, shared memory and launches.
std::vector<std::string> kernelFacts(Context& context, const clang::FunctionDecl& kernel);
/// `site` is as written; a launch in a template is described for each instantiation.
model::Hover describeLaunch(Context& context, const cuda::LaunchSite& site);

// macros.cpp
model::Hover describeMacro(Context& context, const frontend::MacroOccurrence& macro);

} // namespace cudals::features::hover
