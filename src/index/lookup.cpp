#include "cudals/index/lookup.h"

#include "cudals/support/sorting.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace cudals::index {
namespace {

/// Groups the files in which one id means one thing.
class Programs {
public:
  void add(const Hit& hit) {
    const FileIndex& file = *hit.file;
    files_.insert(file.path());
    if (const std::optional<Place>& place = hit.mention->firstDeclaration)
      files_.unionSets(file.path(), file.paths[place->path]);
    if (const std::optional<Place>& place = hit.mention->definition) {
      files_.unionSets(file.path(), file.paths[place->path]);
      definers_.insert(file.paths[place->path]);
    }
  }

  /// `target` has a declaration.
  void add(const model::Target& target) {
    for (const Location& declaration : target.declarations)
      files_.unionSets(target.declarations.front().path, declaration.path);
    if (target.definition) {
      files_.unionSets(target.declarations.front().path, target.definition->path);
      definers_.insert(target.definition->path);
    }
  }

  bool mayBeSeveral() const { return definers_.size() > 1; }

  /// Joins the group of `path`, if it has no definition, with the nearest ones that have.
  void link(llvm::StringRef path) {
    if (llvm::any_of(definers_, [&](llvm::StringRef definer) { return same(path, definer); }))
      return;
    int nearest = 0;
    for (const llvm::StringRef definer : definers_)
      nearest = std::max(nearest, sharedFolders(path, definer));
    for (const llvm::StringRef definer : definers_)
      if (sharedFolders(path, definer) == nearest)
        files_.unionSets(path, definer);
  }

  bool same(llvm::StringRef first, llvm::StringRef second) const {
    return files_.isEquivalent(first, second);
  }

private:
  llvm::EquivalenceClasses<llvm::StringRef> files_;
  std::set<llvm::StringRef> definers_;
};

template <class T>
std::vector<T> sortedSet(std::vector<T> items) {
  sortAndDeduplicate(items);
  return items;
}

/// Sorted. It orders each file's ranges apart, since comparing paths costs the most.
template <class Filter>
std::vector<Location> locationsOf(std::vector<Hit> hits, Filter wanted) {
  std::ranges::sort(hits, [](Hit a, Hit b) { return a.file->path() < b.file->path(); });
  std::vector<Location> locations;
  for (const Hit& hit : hits) {
    const Range* last = nullptr;
    for (const Occurrence& occurrence : hit.mention->occurrences) {
      if (wanted(occurrence) && (last == nullptr || *last != occurrence.range)) {
        locations.push_back({hit.file->path(), occurrence.range});
        last = &occurrence.range;
      }
    }
  }
  // Several translation units may each have a view of one header.
  if (std::ranges::adjacent_find(
          hits, [](Hit a, Hit b) { return a.file->path() == b.file->path(); }) != hits.end())
    sortAndDeduplicate(locations);
  return locations;
}

/// The methods that `target` overrides, directly or not.
std::vector<model::Target> overriddenBy(const Snapshot& snapshot, const model::Target& target) {
  std::vector<model::Target> found;
  if (!target.symbol.isFunction())
    return found;
  std::set<model::SymbolId> seen{target.symbol.id};
  for (std::size_t next = 0; next <= found.size(); ++next)
    for (Item& parent : parentsOf(snapshot, next == 0 ? target : found[next - 1]))
      if (seen.insert(parent.target.symbol.id).second)
        found.push_back(std::move(parent.target));
  return found;
}

} // namespace

void Snapshot::overlay(std::shared_ptr<const FileIndex> file) {
  std::erase_if(files_, [&](const auto& each) { return each->path() == file->path(); });
  files_.push_back(std::move(file));
}

const FileIndex* Snapshot::find(const std::string& path) const {
  const auto found = llvm::find_if(files_, [&](const auto& file) { return file->path() == path; });
  return found == files_.end() ? nullptr : found->get();
}

model::Target Hit::target() const {
  model::Target target{.symbol = mention->symbol};
  if (mention->firstDeclaration)
    target.declarations.push_back(file->locate(*mention->firstDeclaration));
  if (mention->definition) {
    target.definition = file->locate(*mention->definition);
    if (mention->definition != mention->firstDeclaration)
      target.declarations.push_back(*target.definition);
  }
  return target;
}

int sharedFolders(std::string_view first, std::string_view second) {
  const auto end = std::ranges::mismatch(first, second).in1;
  return static_cast<int>(std::count(first.begin(), end, '/'));
}

std::vector<Hit> mentionsOf(const Snapshot& snapshot, const model::Target& target) {
  std::vector<Hit> hits;
  for (const std::shared_ptr<const FileIndex>& file : snapshot.files())
    if (const Mention* mention = file->find(target.symbol.id))
      hits.push_back({file.get(), mention});
  if (target.declarations.empty() || target.symbol.kind == model::SymbolKind::Namespace ||
      target.symbol.owner != model::Owner::Project)
    return hits;

  Programs programs;
  programs.add(target);
  for (const Hit& hit : hits)
    programs.add(hit);
  if (!programs.mayBeSeveral())
    return hits;
  const std::string& home = target.declarations.front().path;
  programs.link(home);
  for (const Hit& hit : hits)
    if (!hit.mention->definition)
      programs.link(hit.file->path());
  std::erase_if(hits, [&](const Hit& hit) { return !programs.same(home, hit.file->path()); });
  return hits;
}

std::vector<Location> definitionsOf(const Snapshot& snapshot, const model::Target& target) {
  return locationsOf(mentionsOf(snapshot, target),
                     [](const Occurrence& each) { return each.role == Role::Definition; });
}

std::vector<Location> launchesOf(const Snapshot& snapshot, const model::Target& target) {
  return locationsOf(mentionsOf(snapshot, target),
                     [](const Occurrence& each) { return each.role == Role::Launch; });
}

std::vector<Location> referencesTo(const Snapshot& snapshot, const model::Target& target,
                                   bool withDeclarations) {
  const auto wanted = [&](const Occurrence& each) { return withDeclarations || !each.declares(); };
  const std::vector<Hit> hits = mentionsOf(snapshot, target);
  std::vector<Location> locations = locationsOf(hits, wanted);

  std::vector<Location> others;
  for (const Hit& hit : hits)
    if (llvm::any_of(hit.mention->occurrences, [&](const Occurrence& each) {
          return each.form == Form::InMacro && wanted(each);
        }))
      for (const Place& place : hit.mention->macroSpellings)
        others.push_back(hit.file->locate(place));
  for (const model::Target& overridden : overriddenBy(snapshot, target))
    llvm::append_range(others, locationsOf(mentionsOf(snapshot, overridden),
                                           [](const Occurrence& each) { return each.calls(); }));
  if (withDeclarations)
    llvm::append_range(others, target.declarations);

  for (Location& other : sortedSet(std::move(others)))
    if (const auto at = std::ranges::lower_bound(locations, other);
        at == locations.end() || *at != other)
      locations.insert(at, std::move(other));
  return locations;
}

std::vector<Occurrence> highlightsAt(const FileIndex& file, Position position) {
  const auto tokensOf = [](const Mention& mention) {
    std::vector<Occurrence> tokens;
    for (const Occurrence& occurrence : mention.occurrences)
      if (occurrence.form == Form::Spelled || occurrence.form == Form::Implicit)
        tokens.push_back(occurrence);
    for (const Place& place : mention.macroSpellings)
      if (place.path == 0)
        tokens.push_back({place.range});
    return tokens;
  };
  // A name wins over an operator or a constructor call, and then the token that starts here.
  std::map<std::pair<bool, bool>, std::vector<Occurrence>> byRank;
  for (const Mention& mention : file.mentions) {
    const std::vector<Occurrence> tokens = tokensOf(mention);
    for (const Occurrence& token : tokens)
      if (token.range.touches(position))
        llvm::append_range(byRank[{token.form == Form::Implicit, token.range.end == position}],
                           tokens);
  }
  if (byRank.empty())
    return {};
  std::vector<Occurrence> found = std::move(byRank.begin()->second);
  std::ranges::sort(found, {}, [](const Occurrence& each) {
    return std::pair(each.range, each.role == Role::Read);
  });
  found.erase(std::ranges::unique(found, {}, &Occurrence::range).begin(), found.end());
  return found;
}

std::optional<Item> itemInFile(const Hit& hit) {
  const Occurrence* best = nullptr;
  for (const Occurrence& occurrence : hit.mention->occurrences)
    if (occurrence.declares() && (best == nullptr || occurrence.role > best->role))
      best = &occurrence;
  if (best == nullptr)
    return std::nullopt;
  const Range extent = hit.mention->extent.value_or(best->range);
  return Item{hit.target(),
              {hit.file->path(), best->range},
              extent.contains(best->range) ? extent : best->range};
}

std::optional<Item> itemOf(const Snapshot& snapshot, const model::Target& target) {
  std::optional<Item> best;
  std::pair<bool, int> bestRank;
  const std::string home = target.declarations.empty() ? "" : target.declarations.back().path;
  for (const Hit& hit : mentionsOf(snapshot, target)) {
    std::optional<Item> item = itemInFile(hit);
    if (!item)
      continue;
    const bool defines = llvm::any_of(hit.mention->occurrences, [](const Occurrence& each) {
      return each.role == Role::Definition;
    });
    const std::string& path = hit.file->path();
    const std::pair rank{defines, path == home ? INT_MAX : sharedFolders(path, home)};
    if (!best || rank > bestRank) {
      best = std::move(item);
      bestRank = rank;
    }
  }
  if (target.declarations.empty() || (best && (bestRank.first || !target.definition)))
    return best;
  const Location& location = target.definition ? *target.definition : target.declarations.front();
  return Item{target, location, location.range};
}

std::vector<Call> incomingCalls(const Snapshot& snapshot, const model::Target& callee) {
  std::vector<Hit> hits = mentionsOf(snapshot, callee);
  for (const model::Target& overridden : overriddenBy(snapshot, callee))
    llvm::append_range(hits, mentionsOf(snapshot, overridden));

  std::map<Hit, std::vector<Range>> byCaller;
  for (const Hit& hit : hits)
    for (const Occurrence& occurrence : hit.mention->occurrences)
      if (occurrence.calls() && occurrence.container >= 0)
        byCaller[{hit.file, &hit.file->mentions[occurrence.container]}].push_back(occurrence.range);

  std::vector<Call> calls;
  for (auto& [caller, ranges] : byCaller)
    if (std::optional<Item> item = itemInFile(caller))
      calls.push_back({std::move(*item), sortedSet(std::move(ranges))});
  std::ranges::sort(calls, {}, [](const Call& call) { return call.other.location; });
  return calls;
}

std::vector<Call> outgoingCalls(const Snapshot& snapshot, model::SymbolId caller,
                                const std::string& path) {
  std::vector<Call> calls;
  const FileIndex* file = snapshot.find(path);
  const Mention* container = file != nullptr ? file->find(caller) : nullptr;
  if (container == nullptr)
    return calls;
  for (const Mention& callee : file->mentions) {
    std::vector<Range> ranges;
    for (const Occurrence& occurrence : callee.occurrences)
      if (occurrence.calls() && occurrence.container == container - file->mentions.data())
        ranges.push_back(occurrence.range);
    if (ranges.empty() || !callee.symbol.isFunction())
      continue;
    if (std::optional<Item> item = itemOf(snapshot, Hit{file, &callee}.target()))
      calls.push_back({std::move(*item), sortedSet(std::move(ranges))});
  }
  std::ranges::sort(calls, {},
                    [](const Call& call) { return std::tie(call.ranges, call.other.location); });
  return calls;
}

std::vector<Item> parentsOf(const Snapshot& snapshot, const model::Target& target) {
  std::vector<Item> parents;
  std::set<model::SymbolId> seen{target.symbol.id};
  for (const Hit& hit : mentionsOf(snapshot, target))
    for (const model::SymbolId id : hit.mention->symbol.parents)
      if (const Mention* parent = hit.file->find(id); parent != nullptr && seen.insert(id).second)
        if (std::optional<Item> item = itemOf(snapshot, Hit{hit.file, parent}.target()))
          parents.push_back(std::move(*item));
  return parents;
}

std::vector<Item> childrenOf(const Snapshot& snapshot, const model::Target& target) {
  std::map<Location, Item> children;
  for (const Hit& hit : mentionsOf(snapshot, target))
    for (const Mention& child : hit.file->mentions)
      if (llvm::is_contained(child.symbol.parents, target.symbol.id) &&
          child.symbol.id != target.symbol.id)
        if (std::optional<Item> item = itemOf(snapshot, Hit{hit.file, &child}.target()))
          children.emplace(item->location, *item);
  std::vector<Item> items;
  items.reserve(children.size());
  for (auto& child : children)
    items.push_back(std::move(child.second));
  return items;
}

std::vector<Item> descendantsOf(const Snapshot& snapshot, const model::Target& target) {
  std::vector<Item> found;
  std::set<Location> seen(target.declarations.begin(), target.declarations.end());
  for (std::size_t next = 0; next <= found.size(); ++next)
    for (Item& child : childrenOf(snapshot, next == 0 ? target : found[next - 1].target))
      if (seen.insert(child.location).second)
        found.push_back(std::move(child));
  return found;
}

} // namespace cudals::index
