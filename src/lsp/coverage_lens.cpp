#include "cudals/lsp/server.h"

#include <llvm/ADT/STLExtras.h>

namespace cudals::lsp {
namespace {

using model::KernelCoverage;
/// By path: that of the last complete analysis, moved through the edits since.
using Known = std::map<std::string, std::vector<KernelCoverage>>;

std::string titleOf(const KernelCoverage& kernel) {
  switch (kernel.state) {
  case KernelCoverage::State::Checked:
    return kernel.reason.empty() ? "checked" : "checked " + kernel.reason;
  case KernelCoverage::State::Partly:
    return "partly checked: " + kernel.reason;
  default:
    return "unchecked: " + kernel.reason;
  }
}

void addLenses(const Server& server, const Known& known, const DocumentPtr& document,
               const Methods::AddLens& add) {
  const auto own = known.find(document->path);
  if (own == known.end() || !server.documents.isCurrent(document))
    return;
  const std::vector<KernelCoverage> inIncluders = server.instances.coverageOf(document);
  for (const KernelCoverage& kernel : own->second) {
    const KernelCoverage* best = &kernel;
    for (const KernelCoverage& other : inIncluders)
      if (other.place == kernel.place && isBetter(other, *best))
        best = &other;
    add({{"range", document->toJson(kernel.place.range)},
         {"command", {{"title", titleOf(*best)}, {"command", ""}}}});
  }
}

} // namespace

void addCoverageLens(Server& server) {
  const auto known = std::make_shared<Known>();
  server.events.analysed.observe([&server, known](const DocumentPtr& document,
                                                  const model::Analysis& analysis, Tier tier) {
    if (tier != Tier::Complete)
      return;
    std::vector<KernelCoverage> kernels;
    llvm::copy_if(analysis.coverage, std::back_inserter(kernels),
                  [&](const KernelCoverage& each) { return each.place.path == document->path; });
    std::vector<KernelCoverage>& shown = (*known)[document->path];
    if (!std::ranges::equal(shown, kernels, {}, titleOf, titleOf))
      server.client.refresh(Refresh::CodeLenses);
    shown = std::move(kernels);
  });
  server.events.changed.observe([known](const DocumentPtr& document, const auto& changes) {
    if (const auto own = known->find(document->path); own != known->end())
      for (const text::Change& change : changes)
        for (KernelCoverage& kernel : own->second)
          kernel.place.range = change.stretch(kernel.place.range);
  });
  server.events.closed.observe(
      [known](const DocumentPtr& document) { known->erase(document->path); });

  server.methods.addLensProvider([&server, known](const Request&, const DocumentPtr& document,
                                                  const Methods::AddLens& add) {
    const auto answer = [=, &server] {
      server.instances.beforeAnswering(document, Refresh::CodeLenses,
                                       [=, &server] { addLenses(server, *known, document, add); });
    };
    // An editor that cannot be told to ask again waits for a file's first result.
    if (known->contains(document->path) || server.client.canRefresh(Refresh::CodeLenses))
      answer();
    else
      server.diagnostics.whenAnalysed(document->path, Tier::Complete, answer);
  });
}

} // namespace cudals::lsp
