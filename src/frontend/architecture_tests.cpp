#include "architecture_tests.h"

#include <clang/Lex/Preprocessor.h>

namespace cudals::frontend {

using namespace clang;

bool Traits::tellsApart(catalog::Architecture left, catalog::Architecture right) const {
  using Features = catalog::Architecture::Features;
  if (left == right || !differsByPass)
    return false;
  if (testsFeatures &&
      (left.features != Features::Portable || right.features != Features::Portable))
    return true;
  if (computesWithArchitecture)
    return left.number != right.number;
  return architectureSteps.upper_bound(left.number * 10) !=
         architectureSteps.upper_bound(right.number * 10);
}

void ArchitectureTests::MacroExpands(const Token& name, const MacroDefinition&, SourceRange,
                                     const MacroArgs*) {
  StringRef macro = name.getIdentifierInfo()->getName();
  const bool isTarget =
      macro.consume_front("NV_PROVIDES_SM_") || macro.consume_front("NV_IS_EXACTLY_SM_");
  if ((!isTarget && macro != "__CUDA_ARCH__") || placement_.isInThirdParty(name.getLocation()))
    return;
  if (int number = 0; isTarget && !macro.getAsInteger(10, number) && number < 1000)
    traits_.architectureSteps.insert({number * 10, number * 10 + 1});
  else if (!isTarget)
    traits_.computesWithArchitecture |= std::exchange(awaited_, Awaited::Value) != Awaited::Nothing;
}

void ArchitectureTests::follow(const Token& token) {
  if (awaited_ == Awaited::Value) {
    awaited_ = Awaited::Relation;
  } else if (token.is(awaited_ == Awaited::Relation ? tok::r_paren : tok::l_paren)) {
    return;
  } else if (awaited_ == Awaited::Relation) {
    relation_ = token.getKind();
    const bool compares = token.isOneOf(tok::less, tok::lessequal, tok::greater, tok::greaterequal,
                                        tok::equalequal, tok::exclaimequal);
    awaited_ = compares ? Awaited::Bound : Awaited::Nothing;
    traits_.computesWithArchitecture |= !compares;
  } else {
    awaited_ = Awaited::Nothing;
    std::uint16_t bound = 0;
    if (token.isNot(tok::numeric_constant) ||
        StringRef(preprocessor_.getSpelling(token)).consumeInteger(10, bound)) {
      traits_.computesWithArchitecture = true;
      return;
    }
    if (relation_ != tok::greater && relation_ != tok::lessequal)
      traits_.architectureSteps.insert(bound);
    if (relation_ != tok::less && relation_ != tok::greaterequal)
      traits_.architectureSteps.insert(bound + 1);
  }
}

} // namespace cudals::frontend
