#include "cudals/frontend/document.h"

#include <llvm/ADT/STLExtras.h>

#include <stdexcept>

namespace cudals::frontend {
namespace {

std::unique_ptr<ParsedUnit> parseOrThrow(std::shared_ptr<const model::Source> source,
                                         const ParseOptions& options) {
  Result<std::unique_ptr<ParsedUnit>> unit = parse(std::move(source), options);
  if (!unit)
    throw std::runtime_error(unit.error().message);
  return std::move(*unit);
}

std::ptrdiff_t errorCount(const ParsedUnit& unit) {
  return llvm::count_if(unit.diagnostics(), [](const model::Diagnostic& diagnostic) {
    return diagnostic.severity == model::Severity::Error;
  });
}

/// Whether the innermost conditional directives around `position` mention `__CUDA_ARCH__` in a way
/// that gives the line to the host alone. A guess from the text, which spares a parse.
bool looksHostOnly(const model::Source& source, Position position) {
  const text::LineIndex lines(source.text);
  struct Conditional {
    bool hostOnly = false;
    bool elseIsHostOnly = false;
  };
  std::vector<Conditional> open;
  for (int number = 0; number < position.line; ++number) {
    llvm::StringRef line = llvm::StringRef(lines.line(number)).ltrim();
    if (!line.consume_front("#"))
      continue;
    line = line.ltrim();
    if (line.starts_with("if")) {
      const bool tests = line.contains("__CUDA_ARCH__");
      const bool negates = line.starts_with("ifndef") || line.contains('!');
      const bool compares = line.find_first_of("<>=") != llvm::StringRef::npos;
      open.push_back({tests && negates && !compares, tests && !negates});
    } else if (!open.empty() && line.starts_with("else")) {
      open.back().hostOnly = open.back().elseIsHostOnly;
    } else if (!open.empty() && line.starts_with("endif")) {
      open.pop_back();
    }
  }
  return llvm::any_of(open, [](const Conditional& conditional) { return conditional.hostOnly; });
}

} // namespace

Document::Document(model::Source source)
    : source_(std::make_shared<const model::Source>(std::move(source))) {}

void Document::update(model::Source source) {
  if (source.options != source_->options)
    insideIncluder_.reset();
  shown_.reset();
  host_.reset();
  source_ = std::make_shared<const model::Source>(std::move(source));
}

ParsedUnit& Document::shown() {
  shownUnfinished().finish();
  return *shown_;
}

ParsedUnit& Document::shownUnfinished() {
  if (shown_ == nullptr)
    shown_ = parseTransient({.pass = shownPass(*source_), .defersTemplates = true});
  return *shown_;
}

ParsedUnit* Document::hostIfDifferent() {
  const ParsedUnit& device = shown();
  if (!device.pass().isDevice() || !device.traits().differsByPass ||
      device.directives().skipped.empty())
    return nullptr;
  if (host_ == nullptr)
    host_ = parseTransient(ParseOptions{});
  const bool seesMore = llvm::any_of(device.directives().skipped, [&](const Range& skipped) {
    return llvm::none_of(host_->directives().skipped,
                         [&](const Range& also) { return also.contains(skipped); });
  });
  return seesMore ? host_.get() : nullptr;
}

ParsedUnit& Document::at(Position position) {
  if (shown().isSkipped(position))
    if (ParsedUnit* host = hostIfDifferent(); host != nullptr && !host->isSkipped(position))
      return *host;
  return shown();
}

std::vector<ParsedUnit*> Document::passes() {
  std::vector<ParsedUnit*> units{&shown()};
  if (ParsedUnit* host = hostIfDifferent())
    units.push_back(host);
  return units;
}

ParseOptions Document::optionsAt(Position position) {
  if (!insideIncluder_ && !source_->options.includers.empty())
    shown();
  const bool onHost = shown_ != nullptr
                          ? shown_->isSkipped(position) && &at(position) != shown_.get()
                          : looksHostOnly(*source_, position);
  return {.pass = onHost ? Pass{} : shownPass(*source_),
          .insideIncluder = insideIncluder_.value_or(false)};
}

std::unique_ptr<ParsedUnit> Document::parseTransient(const Pass& pass, Depth depth,
                                                     Preamble preamble) {
  return parseTransient({pass, depth, preamble});
}

std::unique_ptr<ParsedUnit> Document::parseTransient(ParseOptions options) {
  // A quick parse goes by what was learned. A thorough one finds out anew, so that its result
  // does not depend on earlier versions of the file.
  const bool isKnown = insideIncluder_.has_value() && options.depth == Depth::Quick;
  if (isKnown && *insideIncluder_) {
    options.insideIncluder = true;
    if (Result<std::unique_ptr<ParsedUnit>> inside = parse(source_, options))
      return std::move(*inside);
  }
  options.insideIncluder = false;
  options.defersTemplates &= isKnown || source_->options.includers.empty();
  std::unique_ptr<ParsedUnit> alone = parseOrThrow(source_, options);
  if (isKnown)
    return alone;
  insideIncluder_ = false;
  if (source_->options.includers.empty() || errorCount(*alone) == 0)
    return alone;

  options.insideIncluder = true;
  Result<std::unique_ptr<ParsedUnit>> inside = parse(source_, options);
  if (!inside || errorCount(**inside) >= errorCount(*alone))
    return alone;
  insideIncluder_ = true;
  return std::move(*inside);
}

bool Document::precompile() {
  const Pass pass = shownPass(*source_);
  bool built = frontend::precompile(source_, {pass});
  // From a precompiled header, a parse is a cheap way to learn what else the editor will ask for.
  if (!insideIncluder_ && !source_->options.includers.empty())
    shown();
  const bool inside = insideIncluder_.value_or(false);
  if (inside)
    built |= frontend::precompile(source_, {.pass = pass, .insideIncluder = true});
  if (pass.isDevice() && source_->text.find("__CUDA_ARCH") != std::string::npos)
    built |= frontend::precompile(source_, {.insideIncluder = inside});
  shown_.reset();
  return built;
}

} // namespace cudals::frontend
