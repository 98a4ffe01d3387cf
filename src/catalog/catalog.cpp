#include "cudals/catalog/catalog.h"

#include "cudals/catalog/entry_files.h"
#include "cudals/support/embedded.h"
#include "cudals/text/decoding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace cudals::embedded {
std::span<const EmbeddedFile> names();
std::span<const EmbeddedFile> packs();
} // namespace cudals::embedded

namespace cudals::catalog {
namespace {

using llvm::StringRef;

constexpr std::uint64_t kMaxPackBytes = std::uint64_t{8} << 20;
constexpr std::size_t kMaxCachedCatalogs = 16;

void append(EntryFile& all, EntryFile more) {
  std::ranges::move(more.entries, std::back_inserter(all.entries));
  std::ranges::move(more.problems, std::back_inserter(all.problems));
}

EntryFile readPack(const std::string& pack) {
  for (const embedded::EmbeddedFile& builtin : embedded::packs()) {
    if (llvm::sys::path::stem(builtin.name) != pack)
      continue;
    EntryFile file = parseNameList(pack, builtin.text);
    for (Entry& entry : file.entries)
      entry.pack = pack;
    return file;
  }
  if (!llvm::sys::path::is_absolute(pack))
    return {{},
            {{pack, 0,
              fmt::format(R"(no built-in word pack is named "{}"; there are {})", pack,
                          fmt::join(builtinPackNames(), " and "))}}};
  const Result<std::string> text = text::readTextFile(pack, kMaxPackBytes);
  if (!text)
    return {{}, {{pack, 0, text.error().message}}};
  return parsePack(pack, text::settingsAsUtf8(*text));
}

/// The components of a qualified name, without template arguments and with aliases spelled out.
std::vector<std::string> componentsOf(StringRef name) {
  std::string bare;
  int depth = 0;
  for (const char c : name) {
    if (c == '<')
      ++depth;
    else if (c == '>')
      --depth;
    else if (depth == 0)
      bare += c;
  }
  std::vector<std::string> components;
  for (const StringRef component : llvm::split(bare, "::"))
    if (!component.empty())
      components.push_back(component.str());
  if (components.size() > 1 && components.front() == "cg")
    components.front() = "cooperative_groups";
  if (components.size() > 1 && components.front() == "wmma")
    components.insert(components.begin(), "nvcuda");
  return components;
}

/// A family is `PREFIX*SUFFIX`, and a prefix that ends in a small letter must be followed by a
/// capital: `cu*` takes `cuInit` and leaves `cursor`.
bool belongsTo(StringRef name, StringRef family) {
  if (name.empty() || name.front() != family.front())
    return false;
  const auto [prefix, suffix] = family.split('*');
  return name.consume_front(prefix) && name.consume_back(suffix) && !name.empty() &&
         (prefix.back() == '_' || llvm::isLower(prefix.back()) == llvm::isUpper(name.front())) &&
         (prefix.back() == '_' || llvm::isAlpha(name.front()));
}

} // namespace

Catalog::Catalog(const Catalog* base, std::vector<Entry> added, std::vector<PackProblem> problems)
    : owned_(std::move(added)), problems_(std::move(problems)) {
  if (base != nullptr) {
    entries_ = base->entries_;
    families_ = base->families_;
    byName_ = base->byName_;
  }
  byName_.reserve(byName_.size() + owned_.size());
  for (const Entry& entry : owned_) {
    if (entry.isFamily())
      families_.push_back(&entry);
    else if (byName_.emplace(entry.name, &entry).second)
      entries_.push_back(&entry);
    else if (base == nullptr)
      problems_.push_back({entry.group, 0, entry.name + " is listed twice"});
  }
}

const Catalog& Catalog::builtin() {
  static const Catalog* const catalog = [] {
    EntryFile all;
    all.entries.reserve(4096);
    for (const embedded::EmbeddedFile& file : embedded::names())
      append(all, parseNameList(std::string(file.name), file.text));
    return new Catalog(nullptr, std::move(all.entries), std::move(all.problems));
  }();
  return *catalog;
}

std::shared_ptr<const Catalog> Catalog::withPacks(const std::vector<std::string>& packs) {
  if (packs.empty())
    return {std::shared_ptr<const Catalog>(), &builtin()};

  struct Cached {
    std::vector<std::optional<FileStamp>> stamps;
    std::shared_ptr<const Catalog> catalog;
  };
  static std::mutex mutex;
  static std::map<std::vector<std::string>, Cached> cache;

  std::vector<std::optional<FileStamp>> stamps;
  stamps.reserve(packs.size());
  for (const std::string& pack : packs)
    stamps.push_back(llvm::sys::path::is_absolute(pack) ? stampOf(pack) : std::nullopt);

  const std::scoped_lock lock(mutex);
  if (cache.size() >= kMaxCachedCatalogs && !cache.contains(packs))
    cache.clear();
  Cached& cached = cache[packs];
  if (!cached.catalog || cached.stamps != stamps) {
    EntryFile all;
    for (const std::string& pack : packs)
      append(all, readPack(pack));
    cached = {std::move(stamps), std::shared_ptr<const Catalog>(new Catalog(
                                     &builtin(), std::move(all.entries), std::move(all.problems)))};
  }
  return cached.catalog;
}

const Entry* Catalog::find(std::string_view name) const {
  const auto exactly = [this](std::string_view key) -> const Entry* {
    const auto found = byName_.find(key);
    return found == byName_.end() ? nullptr : found->second;
  };
  if (const Entry* entry = exactly(name); entry != nullptr || name.find("::") == std::string::npos)
    return entry;

  std::vector<std::string> scopes = componentsOf(name);
  if (scopes.size() < 2)
    return scopes.empty() ? nullptr : exactly(scopes.front());
  const std::string last = "::" + scopes.back();
  scopes.pop_back();
  std::erase_if(scopes, [](StringRef scope) { return scope.starts_with("__"); });
  // The members of `cuda::std` and the like are not those of `cuda`, so only these are flattened.
  const bool flattened =
      !scopes.empty() && (scopes[0] == "cooperative_groups" || scopes[0] == "nvcuda");
  for (; !scopes.empty(); scopes.pop_back())
    if (const Entry* entry = exactly(llvm::join(scopes, "::") + last);
        entry != nullptr || !flattened)
      return entry;
  return nullptr;
}

std::vector<const Entry*> Catalog::findInNamespaces(std::string_view name) const {
  std::vector<const Entry*> found;
  for (const Entry* entry : entries_)
    if (entry->name.size() > name.size() && entry->name.ends_with(name) &&
        entry->unqualifiedName() == name)
      found.push_back(entry);
  return found;
}

const Entry* Catalog::familyOf(std::string_view name) const {
  const auto found = std::ranges::find_if(
      families_, [name](const Entry* family) { return belongsTo(name, family->name); });
  return found == families_.end() ? nullptr : *found;
}

std::vector<const Entry*> Catalog::nearest(std::string_view name, std::size_t count) const {
  const std::string wanted = StringRef(name.substr(name.find_last_of(':') + 1)).trim('_').lower();
  const unsigned limit = std::clamp<unsigned>(wanted.size() / 3, 1, 8);
  std::vector<std::pair<std::size_t, const Entry*>> ranked;
  for (const Entry* entry : entries_) {
    if (!entry->exists() || wanted.empty())
      continue;
    const std::string candidate = StringRef(entry->unqualifiedName()).trim('_').lower();
    const unsigned distance = StringRef(wanted).edit_distance(candidate, true, limit);
    if (distance <= limit)
      ranked.emplace_back(distance * 8, entry);
    else if (wanted.size() >= 4 && StringRef(candidate).contains(wanted))
      ranked.emplace_back(8 + candidate.size() - wanted.size(), entry);
  }
  std::ranges::sort(ranked);
  std::vector<const Entry*> best;
  for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i)
    best.push_back(ranked[i].second);
  return best;
}

std::vector<std::string> builtinPackNames() {
  std::vector<std::string> names;
  for (const embedded::EmbeddedFile& file : embedded::packs())
    names.push_back(llvm::sys::path::stem(file.name).str());
  std::ranges::sort(names);
  return names;
}

} // namespace cudals::catalog
