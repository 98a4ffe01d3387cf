#include "precompiled.h"

#include "compilation.h"
#include "cudals/support/hash.h"
#include "cudals/support/json.h"
#include "cudals/support/version.h"
#include "invocation.h"
#include "precompiled_store.h"

#include <clang/Sema/CodeCompleteConsumer.h>
#include <clang/Serialization/PCHContainerOperations.h>
#include <spdlog/spdlog.h>

namespace cudals::frontend {
namespace {

using Product = CompilationPlan::Product;
using Shared = std::shared_ptr<const Precompiled>;

thread_local int builtCount = 0;

/// Looking at the system's thousand headers takes a quarter of a brief parse. So that takes them to
/// be as the last whole parse found them, and the next one looks again.
bool isCurrent(const Precompiled& precompiled, const CompilationPlan& plan, const Shared& base) {
  static thread_local std::set<std::string> foundCurrent;
  const bool trustsSystem = plan.isBrief() && foundCurrent.contains(precompiled.path);
  SourceFileSystem files(*plan.source);
  const auto isUnchanged = [&](const Input& input) {
    return (trustsSystem && input.isSystem && !plan.source->unsavedFiles.contains(input.path)) ||
           files.stamp(input.path) == input.stamp;
  };
  const auto exists = [&](const std::string& path) { return bool(files.status(path)); };
  // Its inputs begin with those of its base, which has been found current.
  const bool current =
      llvm::all_of(llvm::drop_begin(precompiled.inputs, base ? base->inputs.size() : 0),
                   isUnchanged) &&
      (trustsSystem || llvm::none_of(precompiled.absentPaths, exists));
  if (current)
    foundCurrent.insert(precompiled.path);
  else
    foundCurrent.erase(precompiled.path);
  return current;
}

Shared find(const std::string& key, const CompilationPlan& plan, const Shared& base) {
  Shared found = loadPrecompiled(key);
  return found != nullptr && isCurrent(*found, plan, base) ? found : nullptr;
}

Shared build(const std::string& key, CompilationPlan plan) {
  // The editor's jobs, and those of `check -j`, all want the same header at the same moment.
  const BuildLock lock(key);
  if (!lock.isHeld())
    return nullptr;
  if (Shared meanwhile = find(key, plan, plan.precompiled))
    return meanwhile;
  Result<std::unique_ptr<Compilation>> compiled = compile(std::move(plan));
  if (!compiled || !(*compiled)->output->IsComplete)
    return nullptr;
  Compilation& done = **compiled;
  ++builtCount;

  Precompiled result{.isPreamble = done.plan.product == Product::Preamble,
                     .inputs = inputsOf(done),
                     .directives = done.preprocessing.directives,
                     .traits = done.preprocessing.traits};
  std::tie(result.diagnostics, result.heldErrors) = done.collector.resultSoFar();
  const bool reachedFile =
      done.plan.mainPath != done.plan.source->path && done.preprocessing.file.isValid();
  // No stamp tells when a file is made readable.
  result.isUsable =
      !done.collector.endedUnexpectedly() && !reachedFile && done.files->refusedPaths().empty();
  for (const auto& path : done.files->absentPaths())
    result.absentPaths.push_back(path.getKey().str());
  spdlog::debug("precompiled {}: {} MiB", done.plan.mainPath, done.output->Data.size() >> 20);
  return storePrecompiled(key, std::move(result),
                          {done.output->Data.data(), done.output->Data.size()});
}

Shared baseFor(const CompilationPlan& plan) {
  if (plan.source->options.language != project::Language::Cuda)
    return nullptr;
  const std::vector<std::string> arguments =
      baseArgumentsFor(plan.source->options, plan.options.pass);
  const std::string key = dumpJson({buildFingerprint(), arguments});
  if (Shared found = find(key, plan, nullptr))
    return found;
  // Building takes longer than one quick parse of the text, and less than two.
  static thread_local std::set<std::string> missedOnce;
  if (plan.options.depth == Depth::Quick && plan.options.preamble != Preamble::Build &&
      missedOnce.insert(key).second)
    return nullptr;

  auto empty = std::make_shared<model::Source>();
  empty->path = (kBuiltinFolder + "/base.cu").str();
  empty->options = plan.source->options;
  return build(key, {.source = empty,
                     .options = {plan.options.pass},
                     .product = Product::Base,
                     .arguments = arguments,
                     .mainPath = empty->path});
}

Shared preambleFor(const CompilationPlan& plan, const Shared& base, const std::string& prefix) {
  const project::CompileOptions& options = plan.source->options;
  const std::string key =
      dumpJson({buildFingerprint(), plan.arguments, options.warnings, options.root, plan.mainPath,
                plan.source->path, hashHex(prefix), base != nullptr ? base->checksum : ""});
  if (Shared found = find(key, plan, base))
    return found;
  if (plan.options.preamble != Preamble::Build)
    return nullptr;
  auto source = std::make_shared<model::Source>(*plan.source);
  if (plan.mainPath == source->path)
    source->text = prefix;
  return build(key, {.source = source,
                     .options = {plan.options.pass},
                     .product = Product::Preamble,
                     .arguments = plan.arguments,
                     .mainPath = plan.mainPath,
                     .mainText = prefix,
                     .precompiled = base});
}

} // namespace

void addPrecompiled(CompilationPlan& plan, std::size_t limit) {
  plan.precompiled = baseFor(plan);
  if (plan.options.preamble == Preamble::Ignore ||
      (plan.precompiled == nullptr && plan.source->options.language == project::Language::Cuda))
    return;
  // Only places in the file itself can be moved afterwards, and not those in its includer.
  PreambleText text(plan.mainText, limit, /*dropsComments=*/plan.mainPath == plan.source->path);
  if (text.length() == 0)
    return;
  if (Shared preamble = preambleFor(plan, plan.precompiled, text.text());
      preamble != nullptr && preamble->isUsable) {
    plan.precompiled = std::move(preamble);
    plan.preamble = std::move(text);
  }
}

int precompiledCount() {
  return builtCount;
}

} // namespace cudals::frontend
