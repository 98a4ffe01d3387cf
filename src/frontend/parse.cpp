#include "cudals/frontend/parse.h"

#include "compilation.h"
#include "cudals/text/decoding.h"
#include "invocation.h"

#include <clang/Sema/CodeCompleteConsumer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <spdlog/spdlog.h>

namespace cudals::frontend {
namespace {

/// Where the includer first names the header that leads to the source.
std::size_t offsetOfInclude(llvm::StringRef text, const model::Source& source) {
  const std::vector<std::string>& chain = source.options.includers;
  const llvm::StringRef name = llvm::sys::path::filename(chain.size() > 1 ? chain[1] : source.path);
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (line.ltrim().starts_with("#") && line.contains(name))
      return line.data() - text.data();
  return 0;
}

Result<CompilationPlan> planFor(std::shared_ptr<const model::Source> source,
                                const ParseOptions& options,
                                std::optional<CompletionRequest> completion) {
  CompilationPlan plan{.options = options,
                       .arguments = argumentsFor(source->options, options.pass),
                       .mainPath = source->path,
                       .mainText = source->text,
                       .completion = std::move(completion)};
  std::size_t limit = plan.completion
                          ? text::LineIndex(source->text).offsetOf(plan.completion->position)
                          : source->text.size();
  if (options.insideIncluder && !source->options.includers.empty()) {
    plan.mainPath = source->options.includers.front();
    const auto unsaved = source->unsavedFiles.find(plan.mainPath);
    Result<std::string> text = unsaved != source->unsavedFiles.end()
                                   ? Result<std::string>(unsaved->second)
                                   : text::readTextFile(plan.mainPath);
    if (!text)
      return text.error();
    plan.mainText = std::move(*text);
    limit = offsetOfInclude(plan.mainText, *source);
  }
  plan.mainText += source->epilogue;
  plan.source = std::move(source);
  addPrecompiled(plan, limit);
  return plan;
}

} // namespace

Pass shownPass(const model::Source& source) {
  if (source.options.language != project::Language::Cuda)
    return {};
  if (source.shownArchitecture)
    return {source.shownArchitecture};
  const auto& built = source.options.architectures;
  return {built.empty() ? catalog::Architecture{} : built.back()};
}

Result<std::unique_ptr<ParsedUnit>> parse(std::shared_ptr<const model::Source> source,
                                          const ParseOptions& options) {
  Result<CompilationPlan> plan = planFor(source, options, std::nullopt);
  if (!plan)
    return plan.error();
  const bool usedCache = plan->precompiled != nullptr;
  CompilationPlan fromText{.source = std::move(source),
                           .options = options,
                           .arguments = plan->arguments,
                           .mainPath = plan->mainPath,
                           .mainText = plan->mainText};
  Result<std::unique_ptr<Compilation>> compiled = compile(std::move(*plan));
  if (!compiled && usedCache) {
    spdlog::info("parsing without the cache: {}", compiled.error().message);
    compiled = compile(std::move(fromText));
  }
  if (!compiled)
    return compiled.error();
  if ((*compiled)->preprocessing.file.isInvalid())
    return Error{(*compiled)->plan.mainPath + " does not include this file with these flags"};
  return std::make_unique<ParsedUnit>(std::move(*compiled));
}

Status parseToCompletionPoint(std::shared_ptr<const model::Source> source,
                              const ParseOptions& options, Position position,
                              const clang::CodeCompleteOptions& completion,
                              std::unique_ptr<clang::CodeCompleteConsumer> consumer) {
  Result<CompilationPlan> plan = planFor(
      std::move(source), options, CompletionRequest{position, completion, std::move(consumer)});
  if (!plan)
    return plan.error();
  Result<std::unique_ptr<Compilation>> compiled = compile(std::move(*plan));
  if (!compiled)
    return compiled.error();
  drop(std::move(*compiled));
  return kOk;
}

bool precompile(std::shared_ptr<const model::Source> source, ParseOptions options) {
  const int before = precompiledCount();
  options.preamble = Preamble::Build;
  return planFor(std::move(source), options, std::nullopt) && precompiledCount() > before;
}

} // namespace cudals::frontend
