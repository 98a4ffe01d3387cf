#pragma once

#include <string>
#include <string_view>

namespace cudals::catalog {

/// What a name is, syntactically. A `Constant` is an enumerator or a macro that stands for a value.
enum class Kind { Qualifier, Variable, Function, Type, Constant, Macro, Namespace, Operator };

/// Which part of CUDA a name belongs to.
enum class Api {
  /// Qualifiers, built-in variables, vector types, predefined macros.
  Language,
  /// The device library: barriers, warp and atomic functions, fast math, cooperative groups.
  Intrinsic,
  /// Names of C and C++ that device code may use too: `printf`, `sqrtf`, `min`.
  Standard,
  Runtime,
  Driver,
  /// cuBLAS and its kin.
  Library,
  /// A word pack.
  Pack,
};

enum class RunsOn { Unstated, Host, Device, Both };

/// `Invented` names circulate in word lists and generated code, and were never part of CUDA.
enum class Status { Current, Deprecated, Removed, Invented };

/// What is known of one name. In its prose, backquotes enclose code and all else is plain text.
struct Entry {
  /// Qualified where it lives in a namespace: `cooperative_groups::this_grid`. A glob for a family.
  std::string name;
  /// How a call looks, such as `(mask, value, lane)`. May be empty.
  std::string parameters;
  Kind kind = Kind::Function;
  Api api = Api::Pack;
  /// Such as "warp shuffle functions".
  std::string group;
  RunsOn runsOn = RunsOn::Unstated;
  /// The first architecture to have it, as in `Architecture::number`; 0 if all do.
  int oldestArchitecture = 0;
  Status status = Status::Current;
  /// The one name to use in place of a name that is not current. May be empty.
  std::string replacement;
  /// The header to include, without brackets. Empty where nvcc includes it by itself.
  std::string header;
  std::string link;
  std::string explanation;
  std::string pitfall;
  /// The TextMate scope, or several with spaces between. Empty if the grammars leave it alone.
  std::string scope;
  /// The word pack that it came from. Empty for CUDA's own names.
  std::string pack;

  /// Whether `name` is a glob, which classifies the names that have no entry.
  bool isFamily() const { return name.find('*') != std::string::npos; }

  /// False for removed and invented names, which must never be offered as completions.
  bool exists() const { return status == Status::Current || status == Status::Deprecated; }
  /// `name` without its namespaces.
  std::string_view unqualifiedName() const {
    return std::string_view(name).substr(name.find_last_of(':') + 1);
  }
};

/// The lower-case words that data files and reports use: "function", "runtime", "both".
std::string_view nameOf(Kind kind);
std::string_view nameOf(Api api);
std::string_view nameOf(RunsOn runsOn);

/// One line, such as "Warp shuffle functions · device code · sm_80 and newer".
std::string summarize(const Entry& entry);

/// All that the entry says but its name and parameters, which the caller shows as it likes: status,
/// explanation, pitfall, summary, header and link.
std::string toMarkdown(const Entry& entry);
std::string toPlainText(const Entry& entry);

} // namespace cudals::catalog
