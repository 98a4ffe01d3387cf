#include "cudals/catalog/documentation.h"
#include "cudals/text/decoding.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace cudals::catalog {
namespace {

using llvm::StringRef;
using text::isWordCharacter;

constexpr std::size_t kMaxCachedHeaders = 64;

/// A commented declaration. Both point into the header's text.
struct Record {
  StringRef comment;
  StringRef declaration;
  bool isFunction = false;
};

struct HeaderIndex {
  FileStamp stamp;
  std::string text;
  /// Of several declarations of one name, the first that has a comment.
  llvm::StringMap<Record> records;
  /// Every name declared outside a struct, with a comment or not.
  llvm::StringSet<> names;
  /// From a typedef or a macro to another name for the same thing.
  llvm::StringMap<std::string> aliases;
};

bool isIdentifier(StringRef token) {
  return isWordCharacter(token.front()) && !llvm::isDigit(token.front());
}

/// Such as `__attribute__`, `__align__` and `CUDARTAPI`.
bool isDecoration(StringRef word) {
  return (word.starts_with("__") && word.ends_with("__")) || word == "__declspec" ||
         std::ranges::none_of(word, llvm::isLower);
}

/// Whether a comment speaks of a part of the manual, not of the declaration after it.
bool isBanner(StringRef comment) {
  return comment.starts_with("/***") ||
         llvm::any_of(std::initializer_list<StringRef>{"defgroup", "addtogroup", "\\file", "\\page",
                                                       "\\cond", "\\endcond", "@{", "@}"},
                      [comment](StringRef mark) { return comment.contains(mark); });
}

/// Pairs Doxygen comments with declarations. It reads every branch of every `#if`, and knows just
/// enough C++ to find the name in a declaration.
class HeaderScanner {
public:
  explicit HeaderScanner(HeaderIndex& index) : index_(index), rest_(index.text) {}

  void scan() {
    while (!(rest_ = rest_.ltrim()).empty()) {
      if (rest_.starts_with("/*"))
        readComment();
      else if (rest_.starts_with("//"))
        rest_ = rest_.substr(rest_.find('\n'));
      else if (rest_.starts_with("#"))
        readDirective();
      else
        readToken();
    }
  }

private:
  struct Scope {
    enum class Kind { Namespace, Enum, Struct, Body };
    Kind kind;
    std::string name;
    StringRef comment;
    /// The members, until a struct without a tag gets its name.
    std::vector<std::pair<std::string, Record>> fields;
  };

  StringRef take(std::size_t length) {
    const StringRef taken = rest_.take_front(length);
    rest_ = rest_.drop_front(taken.size());
    return taken;
  }

  bool isIn(Scope::Kind kind) const { return !scopes_.empty() && scopes_.back().kind == kind; }

  void readComment() {
    const StringRef comment = take(std::min(rest_.find("*/", 2), rest_.size()) + 2);
    if (comment.starts_with("/**<") || comment.starts_with("/*!<")) {
      if (!tokens_.empty())
        pending_ = comment; // The last enumerator, which no comma follows.
      else if (!lastName_.empty())
        record(lastName_, {comment, lastDeclaration_});
    } else if ((comment.starts_with("/**") || comment.starts_with("/*!")) && tokens_.empty()) {
      pending_ = isBanner(comment) ? "" : comment;
    }
  }

  /// Stops at a comment, which may describe the macro.
  void readDirective() {
    std::size_t end = rest_.find('\n');
    while (end != StringRef::npos && rest_.take_front(end).rtrim('\r').ends_with("\\"))
      end = rest_.find('\n', end + 1);
    const StringRef directive = take(std::min(end, rest_.take_front(end).find("/*")));
    StringRef words = directive.drop_front().ltrim();
    if (!words.consume_front("define"))
      return;
    lastName_ = words.ltrim().take_while(isWordCharacter);
    lastDeclaration_ = directive;
    if (const StringRef value = words.ltrim().drop_front(lastName_.size()).trim();
        !value.empty() && isIdentifier(value) && llvm::all_of(value, isWordCharacter)) {
      index_.aliases.try_emplace(lastName_, value.str());
      if (value.starts_with(lastName_))
        index_.aliases.try_emplace(value, lastName_.str());
    }
    // Helper macros stand between some functions and their comments.
    if (!lastName_.starts_with("__"))
      record(lastName_, {std::exchange(pending_, ""), directive});
  }

  void readToken() {
    std::size_t length = std::max<std::size_t>(rest_.take_while(isWordCharacter).size(), 1);
    if (rest_.starts_with("\""))
      length = std::min(rest_.find_first_of("\"\n", 1), rest_.size()) + 1;
    const StringRef token = take(length);
    if (token == "{") {
      openScope();
    } else if (token == "}") {
      closeScope();
    } else if (token == ";" || (token == "," && isIn(Scope::Kind::Enum))) {
      endDeclaration();
    } else if (!isIn(Scope::Kind::Body)) {
      tokens_.push_back(token);
    }
  }

  /// The name before the parameter list, if the tokens have one.
  StringRef functionName() const {
    int depth = 0;
    for (std::size_t i = 1; i < tokens_.size() && (depth > 0 || tokens_[i] != "="); ++i) {
      if (tokens_[i] == "(" && depth++ == 0 && !isDecoration(tokens_[i - 1]))
        return tokens_[i - 1];
      if (tokens_[i] == ")")
        --depth;
    }
    return "";
  }

  /// The last identifier before any of the punctuation `stops`.
  StringRef lastIdentifier(StringRef stops) const {
    StringRef name;
    for (const StringRef token : tokens_) {
      if (stops.contains(token))
        break;
      if (isIdentifier(token))
        name = token;
    }
    return name;
  }

  bool has(StringRef token) const { return llvm::is_contained(tokens_, token); }

  StringRef declaration() const {
    return {tokens_.front().begin(), std::size_t(tokens_.back().end() - tokens_.front().begin())};
  }

  void openScope() {
    Scope scope{Scope::Kind::Body};
    if (has("namespace") || (!tokens_.empty() && tokens_.back() == "\"C\"")) {
      scope.kind = Scope::Kind::Namespace;
    } else if (functionName().empty() && (has("enum") || has("struct") || has("union"))) {
      scope.kind = has("enum") ? Scope::Kind::Enum : Scope::Kind::Struct;
      scope.comment = std::exchange(pending_, "");
      const StringRef tag = lastIdentifier(":");
      if (tag != "enum" && tag != "struct" && tag != "union" && !tag.ends_with("__"))
        scope.name = tag;
      record(scope.name, {scope.comment, declaration()});
    } else {
      endDeclaration();
    }
    tokens_.clear();
    scopes_.push_back(std::move(scope));
  }

  void closeScope() {
    if (isIn(Scope::Kind::Enum))
      endDeclaration();
    tokens_.clear();
    if (scopes_.empty())
      return;
    Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    if (scope.kind != Scope::Kind::Enum && scope.kind != Scope::Kind::Struct)
      return;
    const StringRef typedefName = rest_.ltrim().take_while(isWordCharacter);
    const std::string name = scope.name.empty() ? typedefName.str() : scope.name;
    for (const auto& [field, fieldRecord] : scope.fields)
      index_.records.try_emplace(name + "::" + field, fieldRecord);
    if (!typedefName.empty() && !isIn(Scope::Kind::Struct)) {
      index_.aliases.try_emplace(typedefName, name);
      pending_ = scope.comment;
    }
  }

  void endDeclaration() {
    if (tokens_.empty())
      return;
    const StringRef function = isIn(Scope::Kind::Enum) ? "" : functionName();
    const bool isFunction = !function.empty() && !has("typedef");
    lastName_ = isFunction ? function : lastIdentifier(function.empty() ? "=[:" : ")");
    lastDeclaration_ = declaration();
    if (has("typedef") && tokens_.size() > 2 && isIdentifier(tokens_.end()[-2]))
      index_.aliases.try_emplace(lastName_, tokens_.end()[-2].str());
    record(lastName_, {std::exchange(pending_, ""), lastDeclaration_, isFunction});
    tokens_.clear();
  }

  void record(StringRef name, const Record& found) {
    if (!name.empty() && !isIn(Scope::Kind::Struct))
      index_.names.insert(name);
    if (name.empty() || found.comment.empty())
      return;
    if (isIn(Scope::Kind::Struct))
      scopes_.back().fields.emplace_back(name, found);
    else
      index_.records.try_emplace(name, found);
  }

  HeaderIndex& index_;
  StringRef rest_;
  std::vector<Scope> scopes_;
  /// The declaration so far, and the comment before it.
  std::vector<StringRef> tokens_;
  StringRef pending_;
  /// What a trailing comment would describe.
  StringRef lastName_;
  StringRef lastDeclaration_;
};

/// Null if the header cannot be read.
std::shared_ptr<const HeaderIndex> indexOf(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const HeaderIndex>> cache;
  const std::optional<FileStamp> stamp = stampOf(path);
  if (!stamp)
    return nullptr;
  const std::scoped_lock lock(mutex);
  if (const auto found = cache.find(path); found != cache.end() && found->second->stamp == *stamp)
    return found->second;
  Result<std::string> contents = text::readTextFile(path);
  if (!contents)
    return nullptr;
  auto index = std::make_shared<HeaderIndex>();
  index->stamp = *stamp;
  index->text = std::move(*contents);
  HeaderScanner(*index).scan();
  if (cache.size() >= kMaxCachedHeaders)
    cache.clear();
  return cache[path] = index;
}

/// The headers whose comments may describe `name`. The C interface comes before its C++ wrappers.
std::vector<StringRef> headersFor(StringRef name) {
  if (name.starts_with_insensitive("curand"))
    return {"curand.h",        "curand_kernel.h",    "curand_uniform.h",
            "curand_normal.h", "curand_lognormal.h", "curand_poisson.h"};
  for (const StringRef header : {"nvrtc.h", "nccl.h", "cufft.h", "cusparse.h"})
    if (name.starts_with_insensitive(header.drop_back(2)))
      return {header};
  if (name.starts_with_insensitive("cublas"))
    return {"cublas_v2.h", "cublas_api.h", "cublasLt.h"};
  if (name.starts_with_insensitive("cusolver"))
    return {"cusolver_common.h", "cusolverDn.h", "cusolverSp.h"};
  if (name.starts_with_insensitive("cudnn"))
    return {"cudnn_graph.h", "cudnn_ops.h", "cudnn_cnn.h", "cudnn_adv.h"};
  if (name.starts_with("cuda") || name.starts_with("make_cuda"))
    return {"driver_types.h",      "cuda_runtime_api.h",   "cuda_runtime.h",
            "texture_types.h",     "surface_types.h",      "driver_functions.h",
            "cuda_gl_interop.h",   "cuda_egl_interop.h",   "cuda_vdpau_interop.h",
            "cuda_profiler_api.h", "channel_descriptor.h", "cuda_device_runtime_api.h"};
  if (name.starts_with_insensitive("cu") && !name.starts_with("CUDART"))
    return {"cuda.h", "cudaGL.h", "cudaEGL.h", "cudaVDPAU.h", "cudaProfiler.h"};
  return {"crt/device_functions.h",
          "crt/math_functions.h",
          "crt/device_double_functions.h",
          "crt/device_fp128_functions.h",
          "crt/sm_100_rt.h",
          "sm_20_intrinsics.h",
          "sm_30_intrinsics.h",
          "sm_32_intrinsics.h",
          "sm_61_intrinsics.h",
          "cuda_fp16.h",
          "cuda_bf16.h",
          "cuda_fp8.h",
          "cuda_fp6.h",
          "cuda_fp4.h"};
}

/// `name` without the suffixes that macros add for the version and the per-thread stream.
StringRef unversioned(StringRef name) {
  if (!name.consume_back("_ptsz"))
    name.consume_back("_ptds");
  const auto [stem, version] = name.rsplit("_v");
  return !version.empty() && llvm::all_of(version, llvm::isDigit) ? stem : name;
}

/// Follows typedefs, and the members of a type follow with it.
const Record* findRecord(const HeaderIndex& index, StringRef name) {
  auto [type, member] = name.split("::");
  const std::string suffix = member.empty() ? "" : "::" + member.str();
  for (int hops = 0; hops < 4; ++hops) {
    for (const StringRef spelling : {type, unversioned(type)})
      if (const auto found = index.records.find(spelling.str() + suffix);
          found != index.records.end())
        return &found->second;
    const auto alias = index.aliases.find(type);
    if (alias == index.aliases.end())
      break;
    type = alias->second;
  }
  return nullptr;
}

/// On one line, without comments, directives, linkage and the macros around the real words.
std::string tidyDeclaration(StringRef declaration) {
  std::string tidy;
  bool inParameters = false;
  while (!declaration.empty()) {
    const StringRef word = declaration.take_while(isWordCharacter);
    const char first = declaration.front();
    if (declaration.starts_with("/*")) {
      declaration = declaration.split("*/").second;
    } else if (declaration.starts_with("//") || first == '#') {
      declaration = declaration.split('\n').second;
    } else if (word.empty()) {
      inParameters = inParameters || first == '(';
      if ((first == ')' || first == ',') && tidy.ends_with(' '))
        tidy.pop_back();
      if (!llvm::isSpace(first) || !(tidy.empty() || tidy.ends_with(' ') || tidy.ends_with('(')))
        tidy += llvm::isSpace(first) ? ' ' : first;
      declaration = declaration.drop_front();
    } else if (declaration = declaration.drop_front(word.size()); word == "__dv") {
      const auto [value, after] = declaration.drop_front().split(')');
      tidy += "= " + value.str();
      declaration = after;
    } else if (word == "__THROW" ||
               (!inParameters && word.size() > 2 && word != "__host__" && word != "__device__" &&
                (isDecoration(word) || word == "extern" || word == "static" || word == "inline"))) {
      for (int depth = 0; !declaration.empty() && (depth > 0 || declaration.front() == '(');) {
        depth += static_cast<int>(declaration[0] == '(') - static_cast<int>(declaration[0] == ')');
        declaration = declaration[0] == '"' ? declaration.drop_front().split('"').second
                                            : declaration.drop_front();
      }
    } else {
      tidy += word;
    }
  }
  return StringRef(tidy).rtrim().str();
}

int lineOf(const HeaderIndex& index, const char* at) {
  return static_cast<int>(StringRef(index.text.data(), at - index.text.data()).count('\n'));
}

std::optional<ToolkitDocumentation> describe(const HeaderIndex& index, const Record& record,
                                             const std::string& path) {
  Documentation documentation = parseComment(record.comment);
  if (documentation.empty())
    return std::nullopt;
  return ToolkitDocumentation{std::move(documentation),
                              record.isFunction ? tidyDeclaration(record.declaration) : "", path,
                              lineOf(index, record.declaration.begin())};
}

} // namespace

std::optional<ToolkitDocumentation>
findToolkitDocumentation(std::span<const std::string> includeDirectories, std::string_view name) {
  for (const StringRef header : headersFor(name)) {
    for (const std::string& directory : includeDirectories) {
      const std::string path = directory + "/" + header.str();
      const std::shared_ptr<const HeaderIndex> index = indexOf(path);
      if (!index)
        continue;
      if (const Record* record = findRecord(*index, name))
        return describe(*index, *record, path);
      break;
    }
  }
  return std::nullopt;
}

std::vector<std::string> toolkitNamesAround(std::span<const std::string> includeDirectories,
                                            std::string_view name) {
  std::set<std::string> names;
  for (const StringRef header : headersFor(name))
    for (const std::string& directory : includeDirectories)
      if (const std::shared_ptr<const HeaderIndex> index = indexOf(directory + "/" + header.str()))
        for (const StringRef declared : index->names.keys())
          names.insert(declared.str());
  return {names.begin(), names.end()};
}

} // namespace cudals::catalog
