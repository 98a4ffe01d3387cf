#include "resource_methods.h"

#include "cudals/lsp/kernel_builds.h"
#include "cudals/support/sorting.h"
#include "cudals/text/escaping.h"
#include "cudals/text/strings.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace cudals::lsp {
namespace {

using namespace resources;

/// More lenses than this on one line would run off the screen.
constexpr std::size_t kMostLenses = 4;
constexpr std::size_t kMostRows = 60;

/// `<float, 256>`; empty for a kernel that is no template.
std::string templateArguments(const KernelFigures& figures) {
  const llvm::StringRef name = figures.name;
  return text::shortened(name.substr(name.find('<')), 48);
}

/// One file's kernels and launches beside its figures.
class View {
public:
  View(const DocumentPtr& document, const model::FileKernels& file, KernelBuilds::Figures figures)
      : document_(document), file_(file), figures_(std::move(figures)) {
    for (const KernelBuilds::Figures::Entry& entry : figures_.entries)
      costs_.emplace_back(document->path, file, *entry.compilation);
  }

  /// `isComing`: nvcc runs, or is about to.
  void addLenses(const Instances& known, bool isComing, bool lacksNvcc,
                 const Methods::AddLens& add) const {
    const std::vector<Instances::Overview> templates = known.stateOf(document_).templates;
    for (const model::Kernel& kernel : file_.kernels) {
      const auto shown = llvm::find_if(templates, [&](const Instances::Overview& each) {
        return each.described.nameRange == kernel.nameRange;
      });
      const std::vector<std::string> titles =
          kernelTitles(kernel, shown != templates.end() ? &*shown : nullptr);
      for (const std::string& title : titles)
        add(lens(kernel.nameRange, title, isStale(costs_.front())));
      if (titles.empty() || !figures_.error.empty())
        add(lens(kernel.nameRange, titleWithoutFigures(kernel, isComing, lacksNvcc), true));
    }
    std::map<Range, std::vector<std::string>> launches;
    const auto addLaunch = [&](const Range& range, const std::string& prefix,
                               const model::Launch& launch) {
      if (const std::string title = launchTitle(launch);
          !title.empty() && !llvm::is_contained(launches[range], prefix + title))
        launches[range].push_back(prefix + title);
    };
    for (const model::Launch& launch : file_.launches)
      addLaunch(launch.kernelRange, "", launch);
    for (const auto& [launch, place, kernel] : known.launchesOf(document_)) {
      if (place.path == document_->path)
        addLaunch(place.range, "", launch);
      else if (kernel)
        addLaunch(*kernel,
                  fmt::format("{}:{} on ", llvm::sys::path::filename(place.path).str(),
                              place.range.start.line + 1),
                  launch);
    }
    for (const auto& [range, titles] : launches)
      for (const std::string& title : llvm::ArrayRef(titles).take_front(kMostLenses))
        add(lens(range, title, isStale(costs_.front())));
  }

  std::string kernelHover(const model::Kernel& kernel, bool markdown) const {
    std::vector<std::string> rows;
    for (const Instance& instance : instancesOf(kernel, costs_)) {
      const KernelFigures& figures = *instance.figures;
      const std::optional<BlockSize> best = instance.costs->bestBlockOf(figures);
      rows.push_back(labelOf(*instance.costs, figures, markdown) + summarize(figures));
      if (best)
        rows.back() += fmt::format(" · up to {} occupancy, as with {} threads",
                                   percent(best->occupancy.fraction), best->threads);
    }
    return section("Resources", rows, markdown);
  }

  std::string launchHover(const Range& call, bool markdown) const {
    std::vector<std::string> rows;
    for (const model::Launch& launch : file_.launches) {
      if (launch.range != call)
        continue;
      for (const KernelCosts& costs : costs_) {
        const KernelFigures* figures = costs.launchedBy(launch);
        if (figures == nullptr)
          continue;
        rows.push_back(labelOf(costs, *figures, markdown));
        if (const std::optional<KernelCosts::LaunchCost> cost = costs.costOf(launch))
          rows.back() += summarize(*cost) + advice(*cost) + " · ";
        rows.back() += summarize(*figures);
      }
    }
    return section("This launch", rows, markdown);
  }

private:
  struct Instance {
    const KernelCosts* costs;
    const KernelFigures* figures;
  };

  bool isStale(const KernelCosts& costs) const {
    return figures_.entries.at(&costs - costs_.data()).isStale;
  }

  std::string architectureOf(const KernelCosts& costs) const {
    return costs.compilation().architecture.name() + (isStale(costs) ? " (stale)" : "");
  }

  static std::vector<Instance> instancesOf(const model::Kernel& kernel,
                                           std::span<const KernelCosts> all) {
    std::vector<Instance> instances;
    for (const KernelCosts& costs : all)
      for (const KernelFigures* figures : costs.instancesOf(kernel))
        instances.push_back({&costs, figures});
    return instances;
  }

  static std::string advice(const KernelCosts::LaunchCost& cost) {
    return cost.better ? " · " + adviceOn(cost) : "";
  }

  /// A click shows the kernel's PTX, or else compiles it.
  Json lens(const Range& range, const std::string& title, bool compiles) const {
    Json argument{{"uri", document_->uri}};
    if (!compiles)
      argument["position"] = document_->toJson(range.start);
    return {{"range", document_->toJson(range)},
            {"command",
             {{"title", title},
              {"command", compiles ? "cudals.compileKernels" : "cudals.showPtx"},
              {"arguments", Json::array({std::move(argument)})}}}};
  }

  /// One for each instance and architecture if they fit, with the shown instance first. Else, or if
  /// the user has chosen it, only that; else those of the shown architecture; else one with ranges.
  std::vector<std::string> kernelTitles(const model::Kernel& kernel,
                                        const Instances::Overview* shown) const {
    std::vector<Instance> instances = instancesOf(kernel, costs_);
    std::vector<std::string> titles;
    if (instances.empty())
      return titles;
    const auto isShown = [&](const Instance& each) {
      return shown != nullptr &&
             each.figures == each.costs->launchedBy({.mangledName = shown->described.mangledName});
    };
    stableSortBy(instances, isShown, std::greater());
    if (const std::size_t count = llvm::count_if(instances, isShown);
        count > 0 && (shown->isChosen || instances.size() > kMostLenses))
      instances.resize(std::min(count, kMostLenses));
    const KernelCosts& first = *instances.front().costs;
    if (instances.size() > kMostLenses)
      instances = instancesOf(kernel, {&first, 1});
    if (instances.size() > kMostLenses) {
      titles.push_back(fmt::format("{}, {} instances: {}", architectureOf(first), instances.size(),
                                   summarize(first.instancesOf(kernel))));
    } else {
      for (const auto& [costs, figures] : instances)
        titles.push_back(fmt::format("{}{}: {}", architectureOf(*costs),
                                     kernel.isTemplate ? " " + templateArguments(*figures) : "",
                                     summarize(*figures)));
    }
    titles.back() += " · " + first.compilation().compiler;
    return titles;
  }

  std::string titleWithoutFigures(const model::Kernel& kernel, bool isComing,
                                  bool lacksNvcc) const {
    const std::string known =
        kernel.staticSharedBytes.value_or(0) > 0
            ? fmt::format("{} B shared declared · ", *kernel.staticSharedBytes)
            : "";
    if (lacksNvcc)
      return known + "the other figures need nvcc";
    if (!figures_.error.empty())
      return known + text::shortened(llvm::StringRef(figures_.error).split('\n').first, 200);
    if (!costs_.empty() && !isStale(costs_.front()))
      return known + (kernel.isTemplate ? "not instantiated, so nvcc gives no figures"
                                        : "nvcc generates no code for this kernel");
    return known + (isComing ? "compiling with nvcc…" : "compile with nvcc for its figures");
  }

  std::string launchTitle(const model::Launch& launch) const {
    const auto cost = costs_.empty() ? std::nullopt : costs_.front().costOf(launch);
    if (!cost)
      return "";
    return fmt::format("{}: {}{}", architectureOf(costs_.front()), summarize(*cost), advice(*cost));
  }

  std::string labelOf(const KernelCosts& costs, const KernelFigures& figures, bool markdown) const {
    std::string label = architectureOf(costs);
    if (const std::string arguments = templateArguments(figures); !arguments.empty())
      label += " " + (markdown ? text::markdownCode(arguments) : arguments);
    return label + ": ";
  }

  /// A list, which editors that show Markdown as it is can read too.
  std::string section(std::string_view title, const std::vector<std::string>& rows,
                      bool markdown) const {
    if (rows.empty())
      return "";
    const Compilation& compilation = costs_.front().compilation();
    std::string text =
        fmt::format("{0}{1}{0}, from {2}{3}\n", markdown ? "**" : "", title,
                    markdown ? text::escapeMarkdown(compilation.compiler) : compilation.compiler,
                    compilation.relocatable ? ", before device linking" : "");
    for (const std::string& row : llvm::ArrayRef(rows).take_front(kMostRows))
      text += "\n- " + row;
    if (rows.size() > kMostRows)
      text += fmt::format("\n- and {} more, which `cudals kernels` lists", rows.size() - kMostRows);
    if (llvm::any_of(figures_.entries, [](const auto& entry) { return entry.isStale; }))
      text += "\n\nStale figures are of an earlier version: save to update them.";
    return text;
  }

  const DocumentPtr& document_;
  const model::FileKernels& file_;
  KernelBuilds::Figures figures_;
  /// One for each of the figures' entries.
  std::vector<KernelCosts> costs_;
};

/// Where a dispatch macro repeats a launch hundreds of times, finding them outlasts a hover.
struct LastKernels {
  std::weak_ptr<const Document> document;
  model::FileKernels file;
};

void addHover(const KernelBuilds::Figures& figures, const DocumentPtr& document,
              const model::FileKernels& file, Position position, bool markdown,
              const Methods::AddHover& add) {
  const auto view = [&] { return View(document, file, figures); };
  for (const model::Kernel& kernel : file.kernels)
    if (kernel.nameRange.touches(position))
      return add({view().kernelHover(kernel, markdown), kernel.nameRange});
  for (const model::Launch& launch : file.launches)
    for (const Range& range :
         {launch.kernelRange, launch.configurationRange.value_or(launch.kernelRange)})
      if (range.touches(position))
        return add({view().launchHover(launch.range, markdown), range});
}

} // namespace

void addKernelViews(Server& server, const std::shared_ptr<KernelBuilds>& builds,
                    const std::function<void(const DocumentPtr&)>& onFiguresWanted) {
  server.methods.addLensProvider([&server, builds, onFiguresWanted](const Request& request,
                                                                    const DocumentPtr& document,
                                                                    const Methods::AddLens& add) {
    const auto addLenses = [=, &server](const model::FileKernels& file) {
      KernelBuilds::Figures figures = builds->figuresOf(*server.instances.sourceForNvcc(document));
      const bool isWanted = !figures.isSettled && !figures.isCompiling &&
                            server.documents.isCurrent(document) &&
                            !server.documents.isUnsaved(document->path);
      const bool isComing = isWanted || figures.isCompiling;
      View(document, file, std::move(figures))
          .addLenses(server.instances, isComing, builds->lacksNvcc(), add);
      if (isWanted)
        onFiguresWanted(document);
    };
    server.queries.ask(request, document, model::KernelsQuery{},
                       [=, &server](const model::FileKernels& file) {
                         if (!file.kernels.empty() || !file.launches.empty())
                           server.instances.beforeAnswering(document, Refresh::CodeLenses,
                                                            [=] { addLenses(file); });
                       });
  });

  server.methods.addHoverProvider([&server, builds, last = std::make_shared<LastKernels>()](
                                      const Request& request, const DocumentPtr& document,
                                      Position position, const Methods::AddHover& add) {
    if (!builds->hasFigures(document->path))
      return;
    const bool markdown = server.client.prefersMarkdown("/textDocument/hover/contentFormat");
    const auto answer = [=, &server] {
      addHover(builds->figuresOf(*server.instances.sourceForNvcc(document)), document, last->file,
               position, markdown, add);
    };
    if (last->document.lock() == document)
      return answer();
    server.queries.tryAsk(request, document, model::KernelsQuery{}, [=](auto file) {
      if (!file)
        return;
      *last = {document, std::move(*file)};
      answer();
    });
  });
}

} // namespace cudals::lsp
