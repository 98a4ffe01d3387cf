#include "call_shape.h"
#include "cudals/cuda/attributes.h"
#include "cudals/text/escaping.h"
#include "suggestion.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>
#include <clang/Sema/Sema.h>
#include <fmt/format.h>

namespace cudals::features {
namespace {

using namespace clang;
using model::CompletionItem;
using model::CompletionKind;

/// Writes LSP's snippet syntax.
class Snippet {
public:
  Snippet& text(std::string_view literal) {
    written_ += text::escapeSnippet(literal);
    return *this;
  }

  Snippet& placeholder(std::string_view name) {
    written_ += fmt::format("${{{}:{}}}", ++stops_, text::escapeSnippet(name));
    return *this;
  }

  /// A placeholder for each parameter that must be given, or a bare stop if all are optional.
  Snippet& list(std::string_view open, const ShownParameters& parameters, std::string_view close) {
    text(open);
    const int stopsBefore = stops_;
    for (const ShownParameter& parameter : parameters)
      if (!parameter.optional)
        text(stops_ > stopsBefore ? ", " : "").placeholder(parameter.name);
    if (stops_ == stopsBefore && !parameters.empty())
      written_ += fmt::format("${}", ++stops_);
    return text(close);
  }

  const std::string& str() const { return written_; }

private:
  std::string written_;
  int stops_ = 0;
};

std::string listed(std::string_view open, const ShownParameters& parameters,
                   std::string_view close) {
  std::string text(open);
  for (const ShownParameter& parameter : parameters)
    text += (&parameter == parameters.data() ? "" : ", ") + parameter.text;
  return text.append(close);
}

CompletionKind kindOf(const NamedDecl& decl) {
  if (const FunctionDecl* function = decl.getAsFunction())
    return isa<CXXMethodDecl>(function) ? CompletionKind::Method : CompletionKind::Function;
  if (decl.isTemplateParameter())
    return CompletionKind::TypeParameter;
  if (isa<FieldDecl, IndirectFieldDecl>(decl))
    return CompletionKind::Field;
  if (isa<EnumConstantDecl>(decl))
    return CompletionKind::EnumMember;
  if (isa<EnumDecl>(decl))
    return CompletionKind::Enum;
  if (isa<NamespaceDecl, NamespaceAliasDecl>(decl))
    return CompletionKind::Module;
  if (isa<ConceptDecl>(decl))
    return CompletionKind::Interface;
  if (const auto* record = dyn_cast<RecordDecl>(&decl); record && !record->isClass())
    return CompletionKind::Struct;
  return isa<ValueDecl, VarTemplateDecl>(decl) ? CompletionKind::Variable : CompletionKind::Class;
}

CompletionKind kindOf(const catalog::Entry& entry) {
  switch (entry.kind) {
  case catalog::Kind::Function:
    return CompletionKind::Function;
  case catalog::Kind::Variable:
    return CompletionKind::Variable;
  case catalog::Kind::Type:
    return CompletionKind::Class;
  case catalog::Kind::Constant:
  case catalog::Kind::Macro:
    return CompletionKind::Constant;
  case catalog::Kind::Namespace:
    return CompletionKind::Module;
  default:
    return CompletionKind::Keyword;
  }
}

/// What stands in for the parameters of overloads that disagree.
const ShownParameters kUnknownParameters{{"…", "…", true, true}};

bool requireTheSameNames(const CompletionPoint::Decls& overloads) {
  const FunctionDecl& first = *overloads.front()->getAsFunction();
  const unsigned count = first.getMinRequiredArguments();
  return llvm::all_of(overloads, [&](const NamedDecl* decl) {
    const FunctionDecl& other = *decl->getAsFunction();
    return other.getMinRequiredArguments() == count &&
           llvm::all_of(llvm::seq(count), [&](unsigned i) {
             return !parameterName(first, i).empty() &&
                    parameterName(first, i) == parameterName(other, i);
           });
  });
}

/// Whether picking the function is to insert a call of it.
bool isCalled(const Candidate& candidate, const Word& word, const CompletionPoint& point) {
  const bool isStatement = point.context.getKind() == CodeCompletionContext::CCC_Statement ||
                           (word.startsStatement && point.sema.CurContext->isFunctionOrMethod());
  const bool isDeclared = point.isQualified() && !point.sema.CurContext->isFunctionOrMethod();
  return !word.isOnlyNamed && !isDeclared &&
         (isStatement || !cuda::isKernel(*candidate.decls.front()->getAsFunction())) &&
         (!candidate.result || candidate.result->FunctionCanBeCall);
}

void describeFunction(const Candidate& candidate, bool isCalled, CompletionItem& item) {
  const FunctionDecl& function = *candidate.decls.front()->getAsFunction();
  const bool overloaded = candidate.decls.size() > 1;
  const bool isKernel = cuda::isKernel(function);
  ShownParameters parameters = parametersOf(function);
  ShownParameters templateParameters;
  // Template arguments are filled in only if every overload needs some.
  for (const NamedDecl* decl : llvm::reverse(candidate.decls)) {
    const FunctionTemplateDecl* pattern = decl->getAsFunction()->getDescribedFunctionTemplate();
    templateParameters = pattern ? explicitParametersOf(*pattern) : ShownParameters();
    if (templateParameters.empty())
      break;
  }

  if (!templateParameters.empty())
    item.signature = listed("<", templateParameters, ">");
  item.signature += isKernel ? "<<<…>>>" : "";
  if (overloaded && !requireTheSameNames(candidate.decls))
    parameters = candidate.entry && !candidate.entry->parameters.empty()
                     ? parametersOf(candidate.entry->parameters)
                     : kUnknownParameters;
  else if (overloaded)
    for (ShownParameter& parameter : parameters)
      parameter.text = parameter.name;
  item.signature += listed("(", parameters, ")");
  item.type = overloaded ? fmt::format("{} overloads", candidate.decls.size()) : resultOf(function);

  if (!isCalled)
    return;
  Snippet snippet;
  snippet.text(item.name);
  if (!templateParameters.empty())
    snippet.list("<", templateParameters, ">");
  if (isKernel)
    snippet.list("<<<", {{.name = "grid"}, {.name = "block"}}, ">>>");
  item.snippet = snippet.list("(", parameters, ")").str();
}

void describeDecl(const NamedDecl& decl, const Word& word, CompletionItem& item) {
  const PrintingPolicy policy = displayPolicy(decl.getASTContext());
  if (const auto* value = dyn_cast<ValueDecl>(&decl); value && !value->getType().isNull()) {
    const auto* enumeration = dyn_cast<EnumDecl>(decl.getDeclContext());
    item.type = enumeration ? enumeration->getNameAsString() : value->getType().getAsString(policy);
  } else if (const auto* alias = dyn_cast<TypedefNameDecl>(&decl)) {
    item.type = alias->getUnderlyingType().getAsString(policy);
  } else if (const auto* pattern = dyn_cast<TemplateDecl>(&decl)) {
    const ShownParameters parameters = parametersOf(*pattern);
    item.signature = listed("<", parameters, ">");
    if (!word.isOnlyNamed)
      item.snippet = Snippet().text(item.name).list("<", parameters, ">").str();
  }
}

void describeCall(const ShownParameters& parameters, CompletionItem& item) {
  item.signature = listed("(", parameters, ")");
  item.snippet = Snippet().text(item.name).list("(", parameters, ")").str();
}

/// A statement such as `for (…) {…}`, or the declaration of an override.
void describePattern(const CodeCompletionString& pattern, CompletionItem& item) {
  Snippet snippet;
  std::string plain;
  bool typed = false;
  for (const CodeCompletionString::Chunk& chunk : pattern) {
    if (chunk.Kind == CodeCompletionString::CK_ResultType) {
      item.type = chunk.Text;
      continue;
    }
    if (chunk.Kind == CodeCompletionString::CK_Optional ||
        chunk.Kind == CodeCompletionString::CK_Informative)
      continue;
    if (chunk.Kind == CodeCompletionString::CK_Placeholder)
      snippet.text(plain.ends_with('\n') ? "\t" : "").placeholder(chunk.Text);
    else
      snippet.text(chunk.Text);
    plain += chunk.Text;
    if (typed && chunk.Kind != CodeCompletionString::CK_TypedText)
      item.signature += chunk.Kind == CodeCompletionString::CK_VerticalSpace ? " " : chunk.Text;
    typed = typed || chunk.Kind == CodeCompletionString::CK_TypedText;
  }
  if (plain != item.name)
    item.snippet = snippet.str();
  if (item.name.ends_with("override")) {
    item.kind = CompletionKind::Method;
    item.plainText = plain;
  }
}

/// Clang offers the members behind a mistaken `.` or `->` along with the change that they need.
void addCorrections(const CodeCompletionResult& result, const Sema& sema, CompletionItem& item) {
  const SourceManager& sources = sema.getSourceManager();
  auto positionOf = [&](SourceLocation location) {
    return Position{static_cast<int>(sources.getSpellingLineNumber(location)) - 1,
                    static_cast<int>(sources.getSpellingColumnNumber(location)) - 1};
  };
  for (const FixItHint& hint : result.FixIts)
    if (const CharSourceRange range =
            Lexer::makeFileCharRange(hint.RemoveRange, sources, sema.getLangOpts());
        range.isValid())
      item.otherEdits.push_back(
          {{positionOf(range.getBegin()), positionOf(range.getEnd())}, hint.CodeToInsert});
}

std::string detailOf(const CompletionItem& item, const Candidate& candidate) {
  if (item.signature.empty())
    return item.type;
  std::string call = item.name + item.signature;
  if (item.type.empty())
    return call;
  const bool typeIsRemark = candidate.decls.size() != 1 && item.kind != CompletionKind::Keyword;
  return typeIsRemark ? call + " // " + item.type : item.type + " " + call;
}

} // namespace

DocumentationSource documentationSourceOf(const NamedDecl& decl, const catalog::Entry* entry) {
  DocumentationSource source{.entry = entry};
  const SourceManager& sources = decl.getASTContext().getSourceManager();
  const bool isLibrary = isLibraryCode(sources, decl.getLocation());
  const auto* record = dyn_cast<RecordDecl>(decl.getDeclContext());
  const NamedDecl& outer = record ? *record : decl;
  if (isLibrary && outer.getDeclContext()->getRedeclContext()->isTranslationUnit()) {
    // The toolkit's C headers have banners that only its own reader can tell from documentation.
    // Device functions are overloaded by type, and it knows only one overload's comment.
    const bool isExplained =
        entry && !entry->explanation.empty() &&
        (entry->api == catalog::Api::Intrinsic || entry->api == catalog::Api::Standard);
    if (!isExplained && outer.getIdentifier() &&
        (entry || outer.getName().starts_with_insensitive("cu")))
      source.toolkitName = (record ? record->getName().str() + "::" : "") + decl.getNameAsString();
  } else {
    source.comment = commentOf(decl);
  }
  return source;
}

CompletionItem describeMember(const CompletionPoint::Decls& overloads) {
  const NamedDecl& first = *overloads.front();
  const Candidate candidate{.name = first.getNameAsString(), .decls = overloads};
  CompletionItem item{
      .name = candidate.name, .kind = kindOf(first), .deprecated = first.isDeprecated()};
  if (first.getAsFunction())
    describeFunction(candidate, true, item);
  else
    describeDecl(first, Word(), item);
  item.detail = detailOf(item, candidate);
  return item;
}

Suggestion describe(const Candidate& candidate, const CompletionRequest& request,
                    const CompletionPoint& point) {
  const catalog::Entry* entry = candidate.entry;
  Suggestion suggestion{{.name = candidate.name}, candidate.rank, {.entry = entry}};
  CompletionItem& item = suggestion.item;
  item.deprecated = entry && entry->status == catalog::Status::Deprecated;

  if (!candidate.decls.empty()) {
    const NamedDecl& decl = *candidate.decls.front();
    item.kind = kindOf(decl);
    item.deprecated |=
        llvm::all_of(candidate.decls, [](auto* each) { return each->isDeprecated(); });
    suggestion.documentation = documentationSourceOf(decl, entry);
    if (decl.getAsFunction())
      describeFunction(candidate, isCalled(candidate, request.word, point), item);
    else
      describeDecl(decl, request.word, item);
  } else if (entry) {
    item.kind = kindOf(*entry);
    if (!candidate.missingHeader.empty())
      item.type = "#include <" + candidate.missingHeader + ">";
    if (entry->parameters.starts_with('('))
      describeCall(parametersOf(entry->parameters), item);
    else if (entry->kind == catalog::Kind::Function ||
             (candidate.macro && candidate.macro->isFunctionLike()))
      describeCall(kUnknownParameters, item);
  } else if (candidate.macro) {
    const SourceManager& sources = point.sema.getSourceManager();
    item.kind =
        candidate.macro->isFunctionLike() ? CompletionKind::Function : CompletionKind::Constant;
    item.type = "macro";
    if (!isLibraryCode(sources, candidate.macro->getDefinitionLoc()))
      suggestion.documentation.comment = commentAt(sources, candidate.macro->getDefinitionLoc());
    if (candidate.macro->isFunctionLike())
      describeCall(parametersOf(*candidate.macro), item);
  } else {
    item.kind = CompletionKind::Keyword;
    if (candidate.result->Kind == CodeCompletionResult::RK_Pattern)
      describePattern(*candidate.result->Pattern, item);
  }

  item.detail = detailOf(item, candidate);
  if (candidate.result)
    addCorrections(*candidate.result, point.sema, item);
  if (request.word.next == '(' || request.word.next == '<' ||
      point.context.getKind() == CodeCompletionContext::CCC_MacroNameUse)
    item.snippet.clear();
  return suggestion;
}

} // namespace cudals::features
