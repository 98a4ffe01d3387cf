#include "cudals/features/completion.h"
#include "cudals/features/includes.h"
#include "cudals/support/sorting.h"
#include "cudals/text/fuzzy_match.h"
#include "nearby_words.h"
#include "suggestion.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <set>

namespace cudals::features {
namespace {

using namespace clang;
using Context = CodeCompletionContext;

bool isReserved(StringRef name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || llvm::isUpper(name[1]));
}

/// A name from a header or the catalog that matches, and may or may not mean anything here.
struct Lead {
  StringRef name;
  float promise;
  const catalog::Entry* entry;
};

/// Loads every declaration of a namespace, to learn their names.
std::vector<std::string> namesIn(Sema& sema, DeclContext& space) {
  struct Lister : VisibleDeclConsumer {
    std::set<StringRef> names;
    void FoundDecl(NamedDecl* decl, NamedDecl*, DeclContext*, bool) override {
      if (decl->getIdentifier())
        names.insert(decl->getName());
    }
  } lister;
  sema.LookupVisibleDecls(&space, Sema::LookupOrdinaryName, lister);
  return {lister.names.begin(), lister.names.end()};
}

class Collector {
public:
  Collector(const CompletionRequest& request, const CompletionPoint& point, std::size_t limit)
      : request_(request), point_(point), typed_(request.word.typed), limit_(limit),
        usedWords_(wordsOf(request.source.text)) {}

  Suggestions run() {
    for (const CodeCompletionResult& result : point_.results)
      addResult(result);
    followLeads();
    return best();
  }

private:
  Candidate* candidateFor(StringRef name) {
    if (name.empty() || name.starts_with_insensitive("__cudals") ||
        text::fuzzyScore(typed_, name) == 0)
      return nullptr;
    auto [place, isNew] = places_.try_emplace(name, candidates_.size());
    if (isNew)
      candidates_.push_back({.name = name.str()});
    return &candidates_[place->second];
  }

  static void addDecl(Candidate& candidate, const NamedDecl* decl) {
    decl = decl->getUnderlyingDecl();
    const FunctionDecl* function = decl->getAsFunction();
    if ((function && function->isDeleted()) ||
        llvm::any_of(candidate.decls, [&](auto* known) { return declaresSameEntity(known, decl); }))
      return;
    // Only functions share a name; anything else is hidden by what was found first.
    if (candidate.decls.empty() || (function && candidate.decls.front()->getAsFunction()))
      candidate.decls.push_back(decl);
  }

  /// Empty for what is not worth offering.
  std::string nameOf(const CodeCompletionResult& result) const {
    const NamedDecl& decl = *result.Declaration;
    if (!decl.getIdentifier()) {
      const bool wanted = decl.getDeclName().getNameKind() == DeclarationName::CXXOperatorName &&
                          !decl.isImplicit() && decl.isCXXClassMember() && typed_.starts_with("o");
      return wanted ? decl.getNameAsString() : "";
    }
    if (const auto* record = dyn_cast<CXXRecordDecl>(&decl);
        record && record->isInjectedClassName() && !point_.context.getBaseType().isNull())
      return "";
    std::string name;
    if (result.Qualifier && !result.QualifierIsInformative) {
      llvm::raw_string_ostream out(name);
      result.Qualifier.print(out, point_.sema.getPrintingPolicy());
    }
    return name + (result.ShadowDecl ? result.ShadowDecl->getName() : decl.getName()).str();
  }

  void addResult(const CodeCompletionResult& result) {
    if (result.Hidden || result.Availability == CXAvailability_NotAccessible ||
        result.Availability == CXAvailability_NotAvailable)
      return;
    Candidate* candidate = nullptr;
    switch (result.Kind) {
    case CodeCompletionResult::RK_Declaration:
      candidate = candidateFor(nameOf(result));
      if (candidate)
        addDecl(*candidate, result.Declaration);
      break;
    case CodeCompletionResult::RK_Keyword:
      candidate = candidateFor(result.Keyword);
      break;
    case CodeCompletionResult::RK_Pattern:
      candidate = candidateFor(StringRef(result.Pattern->getAllTypedText()).trim());
      break;
    case CodeCompletionResult::RK_Macro:
      candidate = candidateFor(result.Macro->getName());
      if (candidate)
        addMacro(*candidate, point_.sema.getPreprocessor().getMacroInfo(result.Macro));
      return;
    }
    if (candidate && !candidate->result)
      candidate->result = &result;
  }

  void addMacro(Candidate& candidate, const MacroInfo* macro) const {
    if (!macro || macro->isUsedForHeaderGuard() || candidate.macro)
      return;
    candidate.macro = macro;
    for (const NamedDecl* function : point_.functionsBehind(*macro))
      addDecl(candidate, function);
  }

  bool takesSpecifiers() const {
    const Context::Kind kind = point_.context.getKind();
    return request_.source.options.language == project::Language::Cuda && !point_.isQualified() &&
           (point_.takesMacros() || kind == Context::CCC_TypeQualifiers ||
            kind == Context::CCC_SymbolOrNewName || kind == Context::CCC_NewName);
  }

  void addCatalogLeads(std::vector<Lead>& leads) const {
    const bool takesAny = point_.takesGlobals() || (point_.isQualified() && point_.takesValues());
    for (const catalog::Entry* entry : request_.catalog.entries()) {
      const StringRef name = entry->unqualifiedName();
      const float match = text::fuzzyScore(typed_, name);
      if (match == 0 || !entry->exists() || entry->kind == catalog::Kind::Operator ||
          !(entry->kind == catalog::Kind::Qualifier ? takesSpecifiers() : takesAny))
        continue;
      const bool inScope =
          point_.isQualified()
              ? request_.catalog.find(request_.word.qualifier + name.str()) == entry
              : name.size() == entry->name.size();
      const bool outOfReach = isOutOfReach(point_.sema, request_.source.options, nullptr, entry);
      if (inScope)
        leads.push_back({name, match * (outOfReach ? 0.5F : 2.0F), entry});
    }
  }

  /// Reading a precompiled header's table of identifiers loads no declaration.
  void addHeaderLeads(std::vector<Lead>& leads) const {
    IdentifierInfoLookup* headers =
        point_.sema.getPreprocessor().getIdentifierTable().getExternalIdentifierLookup();
    if (!headers || !(point_.takesGlobals() || point_.takesMacros()))
      return;
    const std::unique_ptr<IdentifierIterator> names(headers->getIdentifiers());
    const auto add = [&](StringRef name) {
      if (const float match = text::fuzzyScore(typed_, name); match > 0)
        leads.push_back({name, match, nullptr});
    };
    // Half the names are reserved, and of those only the ones that the file uses are wanted.
    const bool wantsReserved = typed_.starts_with("_");
    for (StringRef name; !(name = names->Next()).empty();)
      if (wantsReserved || !isReserved(name))
        add(name);
    for (const StringRef word : usedWords_.keys())
      if (!wantsReserved && isReserved(word))
        add(word);
  }

  /// With nothing typed every identifier matches, and few are the namespace's.
  void addNamespaceLeads(DeclContext& space, std::vector<Lead>& leads) const {
    const std::string& header =
        point_.sema.getPreprocessor().getPreprocessorOpts().ImplicitPCHInclude;
    if (header.empty())
      return;
    NamespaceContents& known = request_.namespaces;
    if (const auto identity = std::pair(header, stampOf(header));
        known.precompiledHeader != identity)
      known = {identity};
    const auto* named = dyn_cast<NamedDecl>(&space);
    auto [names, isNew] = known.names.try_emplace(named ? named->getQualifiedNameAsString() : "");
    if (isNew)
      names->second = namesIn(point_.sema, space);
    for (const std::string& name : names->second)
      if (!isReserved(name) || usedWords_.contains(name))
        leads.push_back({name, 1, nullptr});
  }

  /// Looks up the likeliest leads until there are enough names.
  void followLeads() {
    std::vector<Lead> leads;
    addCatalogLeads(leads);
    if (point_.qualifyingNamespace() && typed_.empty())
      addNamespaceLeads(*point_.qualifyingNamespace(), leads);
    else
      addHeaderLeads(leads);
    // With this many the list will be incomplete, and then no one needs more than is shown.
    if (leads.size() > 4 * limit_)
      limit_ = Completer::kMaxItems;
    if (leads.size() > limit_) {
      const llvm::StringSet<> nearby = wordsOfOwnHeaders(request_.source);
      for (Lead& lead : leads)
        lead.promise *= usedWords_.contains(lead.name) ? 8 : nearby.contains(lead.name) ? 3 : 1;
    }
    // A heap, because most leads of a short word are never reached.
    auto worse = [](const Lead& a, const Lead& b) {
      return a.promise != b.promise ? a.promise < b.promise : a.name.size() > b.name.size();
    };
    std::make_heap(leads.begin(), leads.end(), worse);
    // One letter says too little to be worth loading many declarations for.
    const std::size_t wanted = typed_.size() <= 1 && !point_.isQualified() ? limit_ / 3 : limit_;
    for (std::size_t found = 0; !leads.empty() && found < wanted; leads.pop_back()) {
      std::pop_heap(leads.begin(), leads.end(), worse);
      found += follow(leads.back());
    }
    exhaustive_ = leads.empty();
  }

  /// Returns whether it led to a declaration or macro that was not known.
  bool follow(const Lead& lead) {
    const CompletionPoint::Decls decls = point_.lookUp(lead.name);
    const MacroInfo* macro = point_.macro(lead.name);
    const bool declared = !decls.empty() || macro;
    if (!declared && !lead.entry)
      return false;
    const bool isNew = !places_.contains(lead.name);
    Candidate* candidate = candidateFor(lead.name);
    if (!candidate)
      return false;
    for (const NamedDecl* decl : decls)
      addDecl(*candidate, decl);
    addMacro(*candidate, macro);
    if (!declared && candidate->decls.empty() && !candidate->macro)
      offerFromCatalog(*candidate, *lead.entry);
    return declared && isNew;
  }

  void offerFromCatalog(Candidate& candidate, const catalog::Entry& entry) {
    const bool isValue =
        entry.kind != catalog::Kind::Type && entry.kind != catalog::Kind::Namespace;
    const project::CompileOptions& options = request_.source.options;
    if (entry.kind == catalog::Kind::Qualifier) {
      candidate.entry = &entry;
      return;
    }
    if (isValue && !point_.takesValues())
      return;
    if (const std::string header = headerOf(entry, options); header.empty()) {
      // With a toolkit, what needs no include and is not declared does not exist in this build.
      if (entry.api == catalog::Api::Pack ||
          (!options.toolkit && options.language == project::Language::Cuda))
        candidate.entry = &entry;
    } else if ((!typed_.empty() || point_.isQualified()) && includeFor(header)) {
      candidate.entry = &entry;
      candidate.missingHeader = header;
    }
  }

  const std::optional<model::TextEdit>& includeFor(const std::string& header) {
    auto [known, isNew] = includes_.try_emplace(header);
    if (isNew)
      known->second = includeEdit(request_.source.text, header, request_.word.start.line);
    return known->second;
  }

  /// Finds the candidate's catalog entry too.
  bool isOffered(Candidate& candidate) const {
    const SourceManager& sources = point_.sema.getSourceManager();
    bool isOwn = false;
    if (candidate.macro) {
      isOwn = !isLibraryCode(sources, candidate.macro->getDefinitionLoc()) &&
              !sources.isWrittenInBuiltinFile(candidate.macro->getDefinitionLoc());
      candidate.entry = request_.catalog.find(candidate.name);
      if (isOwn && candidate.entry && candidate.entry->api != catalog::Api::Pack)
        candidate.entry = nullptr;
    } else if (!candidate.decls.empty()) {
      isOwn = !isLibraryCode(sources, candidate.decls.front()->getLocation());
      candidate.entry = catalogEntryOf(request_.catalog, *candidate.decls.front());
    } else if (!candidate.entry &&
               (!candidate.result ||
                candidate.result->Kind == CodeCompletionResult::RK_Declaration)) {
      return false;
    }
    if (candidate.entry)
      return candidate.entry->exists();
    return isOwn || typed_.starts_with("_") || !isReserved(candidate.name);
  }

  Suggestions best() {
    // Clang's order is that of a hash table. Equals should stay as they were declared.
    stableSortBy(candidates_, [](const Candidate& candidate) {
      const SourceLocation location =
          candidate.decls.empty() ? SourceLocation() : candidate.decls.front()->getLocation();
      return std::pair(location.getRawEncoding(), StringRef(candidate.name));
    });
    std::vector<std::pair<SortKey, const Candidate*>> ranked;
    for (Candidate& candidate : candidates_) {
      if (!isOffered(candidate))
        continue;
      candidate.rank = rankOf(candidate, request_, point_);
      if (candidate.rank.tier != Tier::Expected && usedWords_.contains(candidate.name))
        candidate.rank.quality *= 1.3F;
      if (const std::optional<SortKey> key = sortKeyOf(candidate.rank, typed_, candidate.name))
        ranked.emplace_back(*key, &candidate);
    }
    stableSortBy(ranked, [](const auto& each) { return each.first; }, std::greater());
    Suggestions suggestions{.exhaustive = exhaustive_ && ranked.size() <= limit_};
    for (const auto& [key, candidate] : ArrayRef(ranked).take_front(limit_)) {
      Suggestion& added = suggestions.all.emplace_back(describe(*candidate, request_, point_));
      if (!candidate->missingHeader.empty())
        added.item.otherEdits.push_back(*includeFor(candidate->missingHeader));
    }
    return suggestions;
  }

  const CompletionRequest& request_;
  const CompletionPoint& point_;
  StringRef typed_;
  std::size_t limit_;
  llvm::StringSet<> usedWords_;
  std::vector<Candidate> candidates_;
  llvm::StringMap<std::size_t> places_;
  llvm::StringMap<std::optional<model::TextEdit>> includes_;
  bool exhaustive_ = true;
};

} // namespace

Suggestions suggestNames(const CompletionRequest& request, const CompletionPoint& point,
                         std::size_t limit) {
  return Collector(request, point, limit).run();
}

} // namespace cudals::features
