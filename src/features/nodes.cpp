#include "cudals/features/nodes.h"

#include "cudals/cuda/written_code_visitor.h"
#include "cudals/features/region.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

namespace cudals::features {
namespace {

using namespace clang;

bool isImplicit(const Stmt& statement) {
  if (isa<ImplicitCastExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr,
          CXXDefaultArgExpr, CXXDefaultInitExpr, CXXStdInitializerListExpr>(statement))
    return true;
  if (const auto* self = dyn_cast<CXXThisExpr>(&statement))
    return self->isImplicit();
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement))
    return construction->getParenOrBraceRange().isInvalid();
  if (const auto* member = dyn_cast<MemberExpr>(&statement))
    return member->getMemberLoc().isInvalid();
  return false;
}

/// Keeps the chain that ends in the smallest node around the target.
class ChainFinder : public cuda::WrittenCodeVisitor {
public:
  ChainFinder(const frontend::ParsedUnit& unit, const Range& target)
      : unit_(unit), target_(target), region_(unit, target) {}

  std::vector<Node> take() { return {best_.rbegin(), best_.rend()}; }

  bool TraverseDecl(const Decl* decl) override {
    if (decl == nullptr || decl->isImplicit() || !region_.mayTouch(*decl))
      return true;
    return enter(DynTypedNode::create(*decl),
                 [&] { return WrittenCodeVisitor::TraverseDecl(decl); });
  }

  bool TraverseStmt(const Stmt* statement) override {
    if (statement == nullptr || traverseAsLaunchSlots(*statement))
      return true;
    if (!region_.mayTouch(*statement) || endsBeforeTarget(*statement))
      return true;
    const auto descend = [&] {
      const Stmt* link = linkNearTarget(*statement);
      return link != nullptr ? TraverseStmt(link) : WrittenCodeVisitor::TraverseStmt(statement);
    };
    return isImplicit(*statement) ? descend() : enter(DynTypedNode::create(*statement), descend);
  }

  bool TraverseTypeLoc(TypeLoc type, bool withQualifier) override {
    const auto descend = [&] { return WrittenCodeVisitor::TraverseTypeLoc(type, withQualifier); };
    // The range of a declarator's type, as in `int f(int)`, spans a name that is no part of it.
    if (type.isNull() || type.getAs<FunctionTypeLoc>() || type.getAs<ArrayTypeLoc>())
      return descend();
    return enter(DynTypedNode::create(type), descend);
  }

  bool TraverseConstructorInitializer(const CXXCtorInitializer* initializer) override {
    return enter(DynTypedNode::create(*initializer),
                 [&] { return WrittenCodeVisitor::TraverseConstructorInitializer(initializer); });
  }

private:
  /// Asked of operators, which the region lets through.
  bool endsBeforeTarget(const Stmt& statement) const {
    const std::optional<Range> last =
        isa<BinaryOperator>(statement) ? unit_.rangeOf(statement.getEndLoc()) : std::nullopt;
    return last && last->end < target_.start;
  }

  /// In `a + b + c + …`, each link's start is found by a walk down to `a`. Of a chain that goes on
  /// long after the target, this gives a link a little above the target, to skip the others.
  const Stmt* linkNearTarget(const Stmt& statement) const {
    constexpr std::size_t kKeptLinks = 32;
    std::vector<const Stmt*> links;
    for (const auto* link = dyn_cast<BinaryOperator>(&statement); link != nullptr;
         link = dyn_cast<BinaryOperator>(link->getLHS()->IgnoreImpCasts())) {
      const std::optional<Range> sign = unit_.rangeOf(link->getOperatorLoc());
      if (!sign || sign->start <= target_.end)
        break;
      links.push_back(link);
    }
    return links.size() > 2 * kKeptLinks ? links[links.size() - kKeptLinks] : nullptr;
  }

  bool enter(const DynTypedNode& node, llvm::function_ref<bool()> descend) {
    const std::optional<Range> range = unit_.rangeOf(node.getSourceRange());
    if (!range || !range->contains(target_))
      return descend();
    chain_.push_back({node, *range});
    const std::size_t found = leaves_;
    descend();
    if (leaves_ == found) {
      ++leaves_;
      if (best_.empty() || (best_.back().range.contains(*range) && best_.back().range != *range))
        best_ = chain_;
    }
    chain_.pop_back();
    return true;
  }

  const frontend::ParsedUnit& unit_;
  Range target_;
  Region region_;
  std::vector<Node> chain_;
  std::vector<Node> best_;
  /// How many chains have ended so far.
  std::size_t leaves_ = 0;
};

} // namespace

std::vector<Node> nodesAround(const frontend::ParsedUnit& unit, const Range& range) {
  ChainFinder finder(unit, range);
  for (const Decl* decl : unit.topLevelDecls())
    finder.TraverseDecl(decl);
  return finder.take();
}

std::vector<Node> nodesAt(const frontend::ParsedUnit& unit, Position position) {
  const std::string_view line = unit.lines().line(position.line);
  const auto at = [&](int column) {
    return column >= 0 && column < static_cast<int>(line.size()) ? line[column] : ' ';
  };
  if (llvm::isSpace(at(position.column)) && !llvm::isSpace(at(position.column - 1)))
    --position.column;
  return nodesAround(unit, {position, {position.line, position.column + 1}});
}

} // namespace cudals::features
