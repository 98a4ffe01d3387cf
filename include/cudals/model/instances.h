#pragma once

#include "cudals/model/analysis.h"
#include "cudals/model/completion.h"
#include "cudals/model/editing.h"
#include "cudals/model/hover.h"
#include "cudals/model/symbol.h"
#include "cudals/text/buffer.h"

#include <map>

/// What one translation unit makes of a file's templates and kernels. Finding that out may take
/// many seconds, so it is kept as plain data, which follows the edits until the next result comes.
namespace cudals::model {

/// An index into `Instances::scopes`; or, where a name has no members, `kNoScope`.
using ScopeIndex = int;
inline constexpr ScopeIndex kNoScope = -1;

/// A member of a class or an enum. Overloads share one.
struct InstanceMember {
  CompletionItem item;
  std::vector<Signature> signatures;
  /// That of its type, or of what it returns.
  ScopeIndex scope = kNoScope;
  bool isType = false;
  bool needsObject = false;
  CUDALS_FIELDS(item, signatures, scope, isType, needsObject)
};

/// What a name means in an instance.
struct Meaning {
  std::vector<Passage> hover;
  /// Empty for a template parameter or a local, which the template itself declares.
  std::vector<Target> targets;
  std::vector<Target> types;
  /// For a function, the overload that is called.
  std::vector<Signature> signatures;
  ScopeIndex scope = kNoScope;
  CUDALS_FIELDS(hover, targets, types, signatures, scope)
};

struct InstanceName {
  Range range;
  /// An index into `Instances::meanings`.
  int meaning = 0;
  CUDALS_FIELDS(range, meaning)
};

/// A function or class template that the file defines.
struct Template {
  /// Stays the same through edits: the qualified name, and a number that tells namesakes apart.
  std::string id;
  std::string name;
  /// The namespaces around it, as `a::b`. Nothing where only a member can name it.
  std::optional<std::string> namespaces;
  bool isClass = false;
  Range nameRange;
  Range range;
  /// Their names, in the order in which the code asks for them.
  std::vector<std::string> instances;

  /// One of `instances`, which all that follows is about. Empty if there is none.
  std::string shown;
  /// `Source::epilogue` names it, or something that uses it.
  bool isWritten = false;
  /// For a kernel.
  std::string mangledName;
  /// It does not compile, so little more than its parameters is known.
  bool failed = false;
  /// Those whose meaning the template's arguments decide, in order.
  std::vector<InstanceName> names;
  std::vector<InlayHint> hints;
  /// The arms of `if constexpr` that are not taken.
  std::vector<Range> discarded;
  CUDALS_FIELDS(id, name, namespaces, isClass, nameRange, range, instances, shown, isWritten,
                mangledName, failed, names, hints, discarded)
};

/// A launch of a kernel that the file defines, or one that the file spells.
struct InstanceLaunch {
  /// Its ranges count only if `place` is in the file.
  Launch launch;
  Location place;
  /// The name of the kernel's definition, if that is in the file.
  std::optional<Range> kernel;
  CUDALS_FIELDS(launch, place, kernel)
};

struct Instances {
  /// In order of position.
  std::vector<Template> templates;
  std::vector<Meaning> meanings;
  std::vector<std::vector<InstanceMember>> scopes;

  /// The next four are only for a header inside its includer: the errors of its instances with the
  /// findings of the checks, what those have seen, the launches, and the kernels that have none.
  std::vector<Diagnostic> diagnostics;
  std::vector<KernelCoverage> coverage;
  std::vector<InstanceLaunch> launches;
  std::vector<std::string> unlaunchedKernels;

  /// Without system headers.
  std::vector<Dependency> dependencies;
  /// The error about a header that was not found, which may hide instances.
  std::string missingHeader;
  CUDALS_FIELDS(templates, meanings, scopes, diagnostics, coverage, launches, unlaunchedKernels,
                dependencies, missingHeader)

  /// Moves what is in the file `path`, and drops what the change touches.
  void follow(const std::string& path, const text::Change& change);
};

/// It parses the first of the source's `includers`, if there is one, and keeps no AST. What
/// the source's `epilogue` names is shown before any other instance.
struct InstancesQuery {
  static constexpr std::string_view kName = "instances";
  using Answer = Instances;
  /// The instance to show, by `Template::id`. It need not be among those of this unit.
  std::map<std::string, std::string> chosen;
  bool markdownInCompletion = false;
  bool markdownInSignatures = false;
  CUDALS_FIELDS(chosen, markdownInCompletion, markdownInSignatures)
};

/// Answers questions about places in the present text from one template's shown instance.
class InstanceView {
public:
  /// All three must outlive it.
  InstanceView(const Instances& unit, const Template& shown, const text::LineIndex& lines)
      : unit_(&unit), template_(&shown), lines_(&lines) {}

  const Template& shown() const { return *template_; }
  /// The name that `position` touches, or null.
  const InstanceName* nameAt(Position position) const;
  const Meaning& meaningOf(const InstanceName& name) const {
    return unit_->meanings.at(name.meaning);
  }

  /// These two also know text that was typed after the instance was found. The first gives what
  /// can follow the `.`, `->` or `::` before the word that starts at `word`.
  std::vector<CompletionItem> membersBefore(Position word) const;
  /// Those of the function, or the object, whose name starts at `callee`.
  std::vector<Signature> signaturesOf(Position callee) const;

private:
  class Resolver;

  const Instances* unit_;
  const Template* template_;
  const text::LineIndex* lines_;
};

} // namespace cudals::model
