#include "diagnostic_policy.h"

#include "dialect.h"

#include <clang/AST/Decl.h>
#include <clang/Basic/AllDiagnostics.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringSet.h>

#include <bit>

namespace cudals::frontend {
namespace {

using namespace clang;
using model::Severity;
using project::Language;

/// Warnings about Clang's own attributes, pragmas and extensions, which mean nothing to a build
/// with another compiler.
constexpr std::array kSilencedWarnings{"#pragma-messages",
                                       "unknown-attributes",
                                       "ignored-attributes",
                                       "unknown-pragmas",
                                       "ignored-pragmas",
                                       "unknown-warning-option",
                                       "pragma-once-outside-header",
                                       "pragma-system-header-outside-header",
                                       "include-next-outside-header",
                                       "gcc-compat",
                                       "gnu",
                                       "c99-extensions",
                                       "c23-extensions",
                                       "c++14-extensions",
                                       "c++17-extensions",
                                       "c++20-extensions",
                                       "c++23-extensions",
                                       "c++26-extensions",
                                       "vla-cxx-extension",
                                       "asm-operand-widths",
                                       "deprecated-builtins",
                                       "deprecated-literal-operator",
                                       "invalid-source-encoding",
                                       "nonportable-include-path",
                                       "invalid-constexpr",
                                       "missing-template-arg-list-after-template-kw",
                                       "undefined-var-template",
                                       "undefined-inline",
                                       "undefined-internal",
                                       "static-local-in-inline",
                                       "register",
                                       "reserved-user-defined-literal",
                                       "invalid-specialization",
                                       "elaborated-enum-base"};

/// Errors in Clang that are only warnings in nvcc and GCC.
constexpr std::array kDemotedErrors{"c++11-narrowing", "non-pod-varargs", "return-mismatch",
                                    "static-float-init", "increment-bool"};
constexpr std::array kDemotedErrorsInC{"implicit-function-declaration", "implicit-int",
                                       "int-conversion", "incompatible-pointer-types",
                                       "incompatible-function-pointer-types"};

/// The warnings that nvcc or GCC gives too, unasked. Clang's others are shown as information.
bool isWarnedOfByNvcc(StringRef flag) {
  static const llvm::StringSet<> flags{"#warnings",
                                       "array-bounds",
                                       "c++11-narrowing",
                                       "constant-conversion",
                                       "deprecated-declarations",
                                       "division-by-zero",
                                       "format",
                                       "format-extra-args",
                                       "format-insufficient-args",
                                       "implicit-function-declaration",
                                       "incompatible-pointer-types",
                                       "int-conversion",
                                       "integer-overflow",
                                       "macro-redefined",
                                       "non-pod-varargs",
                                       "return-mismatch",
                                       "return-stack-address",
                                       "return-type",
                                       "shift-count-negative",
                                       "shift-count-overflow",
                                       "uninitialized",
                                       "unused-comparison",
                                       "unused-result",
                                       "writable-strings"};
  return flags.contains(flag);
}

StringRef flagOf(const Diagnostic& diagnostic) {
  return diagnostic.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(diagnostic.getID());
}

/// Clang reads inline assembly by the host's rules. The statement stays in the AST after these.
bool isAboutHostAssembly(unsigned id) {
  switch (id) {
  case diag::err_asm_invalid_escape:
  case diag::err_asm_invalid_input_constraint:
  case diag::err_asm_invalid_output_constraint:
  case diag::err_asm_invalid_input_size:
  case diag::err_asm_invalid_output_size:
  case diag::err_asm_invalid_type_in_input:
  case diag::err_asm_unknown_register_name:
  case diag::err_asm_tying_incompatible_types:
  case diag::err_invalid_asm_value_for_constraint:
    return true;
  default:
    return false;
  }
}

/// Errors for what the build lets pass, which cost the AST one expression at most. In device code,
/// nvcc decides alone; elsewhere GCC has its say too.
bool isOnlyWarnedOf(unsigned id, bool isDeviceCode) {
  switch (id) {
  case diag::err_switch_into_protected_scope:
  case diag::err_bad_reinterpret_cast_small_int:
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    return isDeviceCode;
  case diag::err_typecheck_pointer_arith_void_type:
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_pragma_loop_compatibility:
  case diag::err_pragma_loop_invalid_argument_type:
  case diag::err_requires_positive_value:
    return true;
  default:
    return false;
  }
}

/// Whether nvcc and GCC both let it pass without a word.
bool isAcceptedSilently(const Diagnostic& diagnostic) {
  if (diagnostic.getID() == diag::err_variable_object_no_init)
    return true;
  // Only Clang passes a type's deprecation on to the uses of its aliases.
  if (flagOf(diagnostic) != "deprecated-declarations" || diagnostic.getNumArgs() == 0 ||
      diagnostic.getArgKind(0) != DiagnosticsEngine::ak_nameddecl)
    return false;
  const auto* named = std::bit_cast<const NamedDecl*>(diagnostic.getRawArg(0));
  return isa<TypedefNameDecl>(named) && !named->isDeprecated();
}

/// Whether an instantiation shows that `object.name<1>(x)` needed `template`, or `T::name` needed
/// `typename`. nvcc parses a template's text anew for each, and so needs neither; GCC does.
bool lacksKeyword(const Diagnostic& diagnostic) {
  if (diagnostic.getID() == diag::err_template_kw_missing ||
      diagnostic.getID() == diag::err_typename_missing)
    return true;
  // This is all that Clang says where the name comes from a using-declaration.
  if (diagnostic.getID() != diag::err_bound_member_function || diagnostic.getNumRanges() == 0)
    return false;
  const SourceManager& sources = diagnostic.getSourceManager();
  const std::optional<Token> next = Lexer::findNextToken(
      sources.getSpellingLoc(diagnostic.getRange(0).getEnd()), sources, LangOptions());
  return next && next->is(tok::less);
}

StringRef nameOf(unsigned id) {
  switch (id) {
#define DIAG(NAME, ...)                                                                            \
  case diag::NAME:                                                                                 \
    return #NAME;
#include <clang/Basic/DiagnosticASTKinds.inc>
#include <clang/Basic/DiagnosticCommonKinds.inc>
#include <clang/Basic/DiagnosticFrontendKinds.inc>
#include <clang/Basic/DiagnosticLexKinds.inc>
#include <clang/Basic/DiagnosticParseKinds.inc>
#include <clang/Basic/DiagnosticSemaKinds.inc>
#undef DIAG
  default:
    return "compiler";
  }
}

} // namespace

std::vector<std::string> warningArguments(Language language) {
  std::vector<std::string> words{"-Wunused-variable"};
  for (const char* warning : kSilencedWarnings)
    words.push_back(std::string("-Wno-") + warning);
  for (const char* error : kDemotedErrors)
    words.push_back(std::string("-Wno-error=") + error);
  if (language == Language::C)
    for (const char* error : kDemotedErrorsInC)
      words.push_back(std::string("-Wno-error=") + error);
  return words;
}

std::optional<Severity> severityOf(const Diagnostic& diagnostic, DiagnosticsEngine::Level level,
                                   const project::CompileOptions& options,
                                   const FunctionDecl* function) {
  const unsigned id = diagnostic.getID();
  const bool isCuda = options.language == Language::Cuda;
  if (level < DiagnosticsEngine::Warning || (isCuda && isAboutHostAssembly(id)) ||
      isAcceptedSilently(diagnostic) ||
      (function && function->isTemplateInstantiation() && isForDevice(*function) &&
       lacksKeyword(diagnostic)))
    return std::nullopt;
  if (level >= DiagnosticsEngine::Error &&
      !isOnlyWarnedOf(id, function && isForDeviceOnly(*function)))
    return Severity::Error;
  if (options.warningsDisabled)
    return std::nullopt;
  if (id == diag::warn_unused_variable || id == diag::warn_unused_const_variable)
    return Severity::Hint;
  return level >= DiagnosticsEngine::Error || isWarnedOfByNvcc(flagOf(diagnostic))
             ? Severity::Warning
             : Severity::Information;
}

std::string codeOf(const Diagnostic& diagnostic) {
  const StringRef flag = flagOf(diagnostic);
  if (!flag.empty())
    return "-W" + flag.str();
  StringRef name = nameOf(diagnostic.getID());
  name.consume_front("err_");
  return name.str();
}

} // namespace cudals::frontend
