#include "dialect.h"

#include <clang/AST/ASTContext.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

namespace cudals::frontend {
namespace {

using namespace clang;

class Intrinsics : public ExternalSemaSource {
public:
  explicit Intrinsics(bool ofClang) : ofClang_(ofClang) {}

  bool LookupUnqualified(LookupResult& lookup, Scope* /*scope*/) override {
    Sema& sema = lookup.getSema();
    IdentifierInfo* name = lookup.getLookupName().getAsIdentifierInfo();
    if (name == nullptr || lookup.isForRedeclaration() ||
        lookup.getLookupKind() != Sema::LookupOrdinaryName || !name->getName().starts_with("__") ||
        sema.getCurFunctionDecl() == nullptr ||
        !(isInWrapper(sema, lookup.getNameLoc()) || isOfClang(name->getName())))
      return false;

    ASTContext& context = sema.getASTContext();
    FunctionProtoType::ExtProtoInfo anyArguments;
    anyArguments.Variadic = true;
    const QualType type = context.getFunctionType(context.UnsignedIntTy, {}, anyArguments);
    auto* function = FunctionDecl::Create(context, context.getTranslationUnitDecl(),
                                          lookup.getNameLoc(), lookup.getNameLoc(), name, type,
                                          context.getTrivialTypeSourceInfo(type), SC_Extern);
    function->setImplicit();
    lookup.addDecl(function);
    lookup.resolveKind();
    return true;
  }

private:
  bool isOfClang(StringRef name) const {
    return ofClang_ && (name.starts_with("__nvvm_") || name.starts_with("__nv_"));
  }

  static bool isInWrapper(const Sema& sema, SourceLocation location) {
    const SourceManager& sources = sema.getSourceManager();
    if (location.isInvalid() || !sources.isInSystemHeader(location))
      return false;
    const StringRef path = sources.getFilename(sources.getExpansionLoc(location));
    return path.ends_with(".hpp") && path.contains("/crt/");
  }

  bool ofClang_;
};

} // namespace

void addIntrinsics(Sema& sema, bool ofClang) {
  sema.addExternalSource(llvm::makeIntrusiveRefCnt<Intrinsics>(ofClang));
}

} // namespace cudals::frontend
