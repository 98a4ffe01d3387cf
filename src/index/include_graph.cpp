#include "cudals/index/include_graph.h"

#include "cudals/index/project_index.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::index {
namespace {

using llvm::StringRef;

/// Empty if the line includes nothing.
StringRef includedName(StringRef line) {
  line = line.ltrim();
  if (!line.consume_front("#"))
    return {};
  line = line.ltrim();
  if (!line.consume_front("include") && !line.consume_front("import"))
    return {};
  line = line.ltrim();
  if (!line.consume_front("\"") && !line.consume_front("<"))
    return {};
  return line.take_front(line.find_first_of("\">"));
}

} // namespace

IncludeGraph::IncludeGraph(const std::vector<std::string>& files) {
  for (const std::string& path : files)
    byName_.emplace(llvm::sys::path::filename(path), path);
}

void IncludeGraph::add(const std::string& path, std::string_view text) {
  const char lineEnd = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  for (const StringRef line : llvm::split(text, lineEnd)) {
    const StringRef name = includedName(line);
    if (name.empty())
      continue;
    const std::string beside = absolutePath(name, llvm::sys::path::parent_path(path));
    const std::string ending = absolutePath(name, "/");
    std::map<int, Paths> byNearness;
    for (const auto& [key, file] :
         llvm::make_range(byName_.equal_range(llvm::sys::path::filename(name).str())))
      if (file == beside || file.ends_with(ending))
        byNearness[file == beside ? INT_MAX : sharedFolders(file, path)].insert(file);
    if (byNearness.empty()) {
      external_[path].insert(name.str());
      continue;
    }
    for (const std::string& file : byNearness.rbegin()->second) {
      included_[path].insert(file);
      includers_[file].insert(path);
    }
  }
}

IncludeGraph::Paths IncludeGraph::closure(Paths paths, const Edges& edges) {
  for (std::vector<std::string> pending(paths.begin(), paths.end()); !pending.empty();) {
    const auto next = edges.find(pending.back());
    pending.pop_back();
    if (next != edges.end())
      for (const std::string& path : next->second)
        if (paths.insert(path).second)
          pending.push_back(path);
  }
  return paths;
}

std::vector<std::string> IncludeGraph::witnesses(const Paths& paths,
                                                 const std::string& known) const {
  Paths seen;
  const auto bringsNews = [&](const std::string& source) {
    const std::size_t before = seen.size();
    if (kindOf(source) == FileKind::CudaSource)
      seen.insert("cuda_runtime.h");
    for (const std::string& file : withIncluded({source}))
      if (const auto names = external_.find(file); names != external_.end())
        seen.insert(names->second.begin(), names->second.end());
    return seen.size() > before;
  };
  bringsNews(known);
  std::vector<std::string> chosen;
  for (const std::string& path : paths)
    if (isSource(path) && bringsNews(path))
      chosen.push_back(path);
  return chosen;
}

} // namespace cudals::index
