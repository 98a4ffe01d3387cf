#include "compiler_identity.h"

#include <clang/Basic/Version.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::frontend {
namespace {

using namespace clang;

/// Defined while the project's view holds, so that a precompiled header remembers which does.
constexpr llvm::StringLiteral kMarker = "__cudals_in_project";

/// A macro's number in each kind of file; empty where it is not defined.
struct Macro {
  StringRef name;
  std::string inSystem;
  std::string inProject;
};

std::vector<Macro> macrosFor(const project::CompileOptions& options) {
  std::vector<Macro> macros{{kMarker, "", "1"}};
  if (options.compiler == project::CudaCompiler::Clang) {
    const project::Toolkit toolkit = options.toolkit.value_or(project::Toolkit{.major = 13});
    macros.insert(macros.end(), {{"__CUDA__", "", "1"},
                                 {"__NVCC__", "1", ""},
                                 {"__CUDACC_VER_MAJOR__", std::to_string(toolkit.major), ""},
                                 {"__CUDACC_VER_MINOR__", std::to_string(toolkit.minor), ""}});
  } else if (!options.gccVersion.empty()) {
    const auto [major, rest] = StringRef(options.gccVersion).split('.');
    const auto number = [](StringRef text, const char* otherwise) {
      const StringRef digits = text.take_while(llvm::isDigit);
      return digits.empty() ? std::string(otherwise) : digits.str();
    };
    macros.insert(macros.end(),
                  {{"__clang__", "1", ""},
                   {"__llvm__", "1", ""},
                   {"__clang_major__", std::to_string(CLANG_VERSION_MAJOR), ""},
                   {"__clang_minor__", std::to_string(CLANG_VERSION_MINOR), ""},
                   {"__clang_patchlevel__", std::to_string(CLANG_VERSION_PATCHLEVEL), ""},
                   {"__GNUC__", "4", number(major, "12")},
                   {"__GNUC_MINOR__", "2", number(rest, "2")}});
    if (options.language != project::Language::C)
      macros.push_back({"__GNUG__", "4", number(major, "12")});
  }
  return macros;
}

class Identity : public PPCallbacks {
public:
  Identity(Preprocessor& preprocessor, std::vector<Macro> macros)
      : preprocessor_(preprocessor), macros_(std::move(macros)) {}

  void FileChanged(SourceLocation location, FileChangeReason, SrcMgr::CharacteristicKind kind,
                   FileID) override {
    // The main file is entered first, and the predefined macros are read on top of it.
    if (std::exchange(isFirst_, false))
      return;
    const SourceManager& sources = preprocessor_.getSourceManager();
    const bool isInProject = !SrcMgr::isSystem(kind) &&
                             sources.getFileID(location) != preprocessor_.getPredefinesFileID();
    if (isInProject != preprocessor_.isMacroDefined(kMarker))
      for (const Macro& macro : macros_)
        set(macro.name, isInProject ? macro.inProject : macro.inSystem);
  }

private:
  void set(StringRef name, StringRef number) {
    IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(name);
    const SourceLocation place =
        preprocessor_.getSourceManager().getLocForStartOfFile(preprocessor_.getPredefinesFileID());
    llvm::BumpPtrAllocator& memory = preprocessor_.getPreprocessorAllocator();
    if (number.empty()) {
      if (preprocessor_.isMacroDefined(identifier))
        preprocessor_.appendMacroDirective(identifier, new (memory) UndefMacroDirective(place));
      return;
    }
    Token value;
    value.startToken();
    value.setKind(tok::numeric_constant);
    preprocessor_.CreateString(number, value);
    MacroInfo* macro = preprocessor_.AllocateMacroInfo(place);
    macro->setTokens(value, memory);
    macro->setDefinitionEndLoc(place);
    preprocessor_.appendDefMacroDirective(identifier, macro);
  }

  Preprocessor& preprocessor_;
  std::vector<Macro> macros_;
  bool isFirst_ = true;
};

} // namespace

void addCompilerIdentity(Preprocessor& preprocessor, const project::CompileOptions& options) {
  if (std::vector<Macro> macros = macrosFor(options); macros.size() > 1)
    preprocessor.addPPCallbacks(std::make_unique<Identity>(preprocessor, std::move(macros)));
}

} // namespace cudals::frontend
