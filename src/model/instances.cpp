#include "cudals/model/instances.h"

#include "cudals/model/moving.h"
#include "cudals/text/lexer.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::model {
namespace {

using text::Token;

/// Of `a.b.c…`.
constexpr int kLongestChain = 16;

bool isAccess(const Token& token) {
  return token.is(".") || token.is("->") || token.is("::");
}

} // namespace

void Instances::follow(const std::string& path, const text::Change& change) {
  const auto followLocation = [&](Location& location) {
    if (location.path == path)
      location.range = change.stretch(location.range);
  };
  for (Template& each : templates) {
    each.range = change.stretch(each.range);
    each.nameRange = change.move(each.nameRange).value_or(each.nameRange);
    for (InstanceName name : std::exchange(each.names, {}))
      if (const std::optional<Range> range = change.move(name.range))
        each.names.push_back({*range, name.meaning});
    // A hint tells of its whole line.
    for (InlayHint& hint : std::exchange(each.hints, {})) {
      if (hint.position.line < change.replaced.start.line ||
          hint.position.line > change.replaced.end.line)
        each.hints.push_back({change.move(hint.position), hint.kind, std::move(hint.label)});
    }
    for (Range& arm : each.discarded)
      arm = change.stretch(arm);
  }
  for (Meaning& meaning : meanings) {
    for (Target& target : llvm::concat<Target>(meaning.targets, meaning.types)) {
      std::ranges::for_each(target.declarations, followLocation);
      if (target.definition)
        followLocation(*target.definition);
    }
  }
  for (InstanceLaunch& each : launches) {
    followLocation(each.place);
    if (each.kernel)
      each.kernel = change.move(*each.kernel);
  }
  for (KernelCoverage& kernel : coverage)
    followLocation(kernel.place);
  model::follow(diagnostics, path, change);
}

/// Finds what a chain such as `params.shape.` leads to, from its last token back.
class InstanceView::Resolver {
public:
  /// Reads the template's text up to `end`.
  Resolver(const InstanceView& view, Position end)
      : view_(view), firstLine_(std::min(view.template_->range.start.line, end.line)),
        tokens_(text::lex(view.lines_->slice({{firstLine_, 0}, end}))) {
    std::erase_if(tokens_, [](const Token& token) {
      return token.kind == text::TokenKind::Comment || token.is("template");
    });
  }

  int last() const { return static_cast<int>(tokens_.size()) - 1; }
  bool isAccessAt(int index) const { return index > 0 && isAccess(tokens_[index]); }
  const Token& operator[](int index) const { return tokens_[index]; }

  llvm::ArrayRef<InstanceMember> membersOf(ScopeIndex scope) const {
    if (scope == kNoScope)
      return {};
    return view_.unit_->scopes.at(scope);
  }

  const InstanceMember* memberOf(ScopeIndex scope, std::string_view name) const {
    const llvm::ArrayRef<InstanceMember> members = membersOf(scope);
    const auto* found = llvm::find_if(
        members, [&](const InstanceMember& member) { return member.item.name == name; });
    return found == members.end() ? nullptr : found;
  }

  /// That of the expression or type that ends with the token `index`.
  ScopeIndex scopeOf(int index, int depth = 0) const {
    index = beforeBrackets(index);
    if (index < 0 || depth > kLongestChain || tokens_[index].kind != text::TokenKind::Identifier)
      return kNoScope;
    if (const Meaning* meaning = meaningOf(index))
      return meaning->scope;
    const InstanceMember* member =
        isAccessAt(index - 1) ? memberOf(scopeOf(index - 2, depth + 1), tokens_[index].text)
                              : nullptr;
    return member != nullptr ? member->scope : kNoScope;
  }

  /// A word that is new means what it last meant before, unless it is a member.
  const Meaning* meaningOf(int index) const {
    if (const Meaning* known = knownMeaningOf(index); known != nullptr || isAccessAt(index - 1))
      return known;
    for (int earlier = index - 1; earlier >= 0; --earlier)
      if (tokens_[earlier].text == tokens_[index].text && !isAccessAt(earlier - 1))
        if (const Meaning* known = knownMeaningOf(earlier))
          return known;
    return nullptr;
  }

private:
  const Meaning* knownMeaningOf(int index) const {
    Range range = tokens_[index].range;
    range.start.line += firstLine_;
    range.end.line += firstLine_;
    const InstanceName* name = view_.nameAt(range.start);
    return name != nullptr && name->range == range ? &view_.meaningOf(*name) : nullptr;
  }

  /// Steps back over the arguments and subscripts that end at `index`.
  int beforeBrackets(int index) const {
    for (int depth = 0; index >= 0; --index) {
      const Token& token = tokens_[index];
      const int closes =
          token.is(">>") ? 2 : token.is(")") || token.is("]") || token.is("}") || token.is(">");
      if (depth <= 0 && closes == 0)
        break;
      if (token.is(";"))
        return -1;
      depth += closes - (token.is("(") || token.is("[") || token.is("{") || token.is("<"));
    }
    return index;
  }

  const InstanceView& view_;
  int firstLine_;
  std::vector<Token> tokens_;
};

const InstanceName* InstanceView::nameAt(Position position) const {
  const std::vector<InstanceName>& names = template_->names;
  const auto after = std::ranges::upper_bound(
      names, position, {}, [](const InstanceName& name) { return name.range.start; });
  return after != names.begin() && std::prev(after)->range.touches(position) ? &*std::prev(after)
                                                                             : nullptr;
}

std::vector<CompletionItem> InstanceView::membersBefore(Position word) const {
  const Resolver tokens(*this, word);
  std::vector<CompletionItem> items;
  if (!tokens.isAccessAt(tokens.last()))
    return items;
  const bool hasObject = !tokens[tokens.last()].is("::");
  for (const InstanceMember& member : tokens.membersOf(tokens.scopeOf(tokens.last() - 1)))
    if ((hasObject ? !member.isType : !member.needsObject) && member.item.name != "operator()")
      items.push_back(member.item);
  return items;
}

std::vector<Signature> InstanceView::signaturesOf(Position callee) const {
  const std::string_view line = lines_->line(callee.line);
  while (callee.column < std::ssize(line) && text::isIdentifierByte(line[callee.column]))
    ++callee.column;
  const Resolver tokens(*this, callee);
  const int name = tokens.last();
  if (name < 0)
    return {};
  const Meaning* meaning = tokens.meaningOf(name);
  std::vector<Signature> signatures =
      meaning != nullptr ? meaning->signatures : std::vector<Signature>();
  const InstanceMember* member = tokens.isAccessAt(name - 1)
                                     ? tokens.memberOf(tokens.scopeOf(name - 2), tokens[name].text)
                                     : nullptr;
  if (signatures.empty() && (member == nullptr || member->signatures.empty()))
    member = tokens.memberOf(tokens.scopeOf(name), "operator()");
  if (member != nullptr)
    llvm::append_range(signatures, member->signatures);
  return signatures;
}

} // namespace cudals::model
