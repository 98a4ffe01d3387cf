#include "source_scan.h"

#include "lists.h"

#include "cudals/text/lexer.h"
#include "cudals/text/strings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace cudals::project {
namespace {

using catalog::Architecture;
using llvm::StringRef;

constexpr std::size_t kMaxTraitBytes = std::size_t{256} << 10;
/// Each include under an `#if` gets a copy of the macro's name.
constexpr std::size_t kMaxMacroBytes = 128;

std::size_t lineStartBefore(StringRef text, std::size_t offset) {
  return text.find_last_of("\r\n", offset) + 1;
}

/// Whether a block comment is open at the end of `stretch`, given whether one was at its start.
bool endsInComment(StringRef stretch, bool startsInComment) {
  const char* bytes = stretch.data();
  for (std::size_t i = stretch.size(); i-- > 1;) {
    if (bytes[i] == '/' && bytes[i - 1] == '*')
      return false;
    if (bytes[i] != '*' || bytes[i - 1] != '/')
      continue;
    const std::size_t lineStart = lineStartBefore(stretch, i);
    const StringRef before = stretch.slice(lineStart, i);
    if (!before.contains("//") && before.count('"') % 2 == 0)
      return true;
    i = lineStart;
  }
  return startsInComment;
}

/// Finds the raw strings of a text, which hold the sources of a program that compiles at run time.
class RawStrings {
public:
  explicit RawStrings(StringRef text) : text_(text), next_(text.find("R\"")) {}

  /// `offset` may only grow from call to call.
  bool contain(std::size_t offset) {
    constexpr std::size_t kLongestDelimiter = 16;
    while (next_ < offset) {
      const StringRef opening = text_.substr(next_ + 2, kLongestDelimiter + 1);
      const StringRef delimiter = opening.take_while(text::isWordCharacter);
      end_ = next_ + 2;
      if (opening.substr(delimiter.size()).starts_with('(') && !isInLineComment(next_))
        end_ = text_.find(")" + delimiter.str() + "\"", next_);
      next_ = text_.find("R\"", end_);
    }
    return offset < end_;
  }

private:
  bool isInLineComment(std::size_t offset) const {
    constexpr std::size_t kLongestLine = 200;
    const StringRef before = text_.take_front(offset).take_back(kLongestLine);
    return before.substr(before.find_last_of("\r\n") + 1).contains("//");
  }

  StringRef text_;
  std::size_t next_;
  std::size_t end_ = 0;
};

/// The `#if`s that are open.
class Conditions {
public:
  void read(StringRef directive, StringRef rest) {
    if (directive.starts_with("if")) {
      const bool guard = isFirst_ && (directive == "ifndef" || rest.starts_with("!defined"));
      const bool never =
          directive == "if" && rest.take_while(llvm::isAlnum) == "0" && !rest.contains("||");
      open_.push_back(guard ? Kind::Guard : never ? Kind::Never : Kind::Maybe);
      count(open_.back(), 1);
      macros_.push_back(directive == "ifndef" ? "" : macroTested(rest));
    } else if (!open_.empty() && (directive.starts_with("el") || directive == "endif")) {
      count(open_.back(), -1);
      open_.pop_back();
      macros_.pop_back();
      if (directive != "endif") {
        count(open_.emplace_back(Kind::Maybe), 1);
        macros_.push_back(directive == "elif" ? macroTested(rest) : "");
      }
    }
    isFirst_ = isFirst_ && directive == "pragma";
  }
  bool isNever() const { return never_ > 0; }
  bool isConditional() const { return maybe_ > 0; }
  std::string enablingMacro() const { return macros_.empty() ? "" : macros_.back().str(); }

private:
  enum class Kind { Guard, Maybe, Never };
  void count(Kind kind, int step) {
    never_ += kind == Kind::Never ? step : 0;
    maybe_ += kind == Kind::Maybe ? step : 0;
  }
  static StringRef macroTested(StringRef condition) {
    condition = condition.ltrim("( ");
    condition.consume_front("defined");
    const StringRef name = condition.ltrim("( ").take_while(text::isWordCharacter);
    return name.size() <= kMaxMacroBytes ? name : "";
  }
  std::vector<Kind> open_;
  std::vector<StringRef> macros_;
  int never_ = 0;
  int maybe_ = 0;
  bool isFirst_ = true;
};

struct Need {
  const char* architecture;
  std::vector<StringRef> words;
};

/// Names that only newer architectures have.
const llvm::StringMap<Architecture>& namesByArchitecture() {
  static const llvm::StringMap<Architecture> names = [] {
    const Need needs[] = {
        {"80",
         {"__reduce_add_sync", "__reduce_min_sync", "__reduce_max_sync", "__reduce_and_sync",
          "__reduce_or_sync", "__reduce_xor_sync", "__nv_bfloat16", "__nv_bfloat162", "nv_bfloat16",
          "nv_bfloat162", "tf32", "__float_to_tf32", "__hfma_relu", "__hfma2_relu",
          "__nv_associate_access_property", "wmma_tf32", "Sm80", "Sm86"}},
        {"89", {"Sm89"}},
        {"90",
         {"__cluster_dims__", "__block_size__", "this_cluster", "cluster_group", "__clusterDim",
          "__clusterIdx", "__clusterRelativeBlockRank", "__cluster_barrier_arrive",
          "__cluster_map_shared_rank", "cudaGridDependencySynchronize",
          "cudaTriggerProgrammaticLaunchCompletion", "CUtensorMap", "barrier_arrive_tx",
          "cp_async_bulk", "memcpy_async_tx"}},
        {"90a", {"Sm90"}},
        {"100", {"__ffma2_rn", "__fadd2_rn", "__fmul2_rn"}},
        {"100a", {"Sm100"}},
        {"120a", {"Sm120"}}};
    llvm::StringMap<Architecture> map;
    for (const Need& need : needs)
      for (const StringRef word : need.words)
        map[word] = *Architecture::parse(need.architecture);
    return map;
  }();
  return names;
}

std::optional<Architecture> needOfAssembly(StringRef literal) {
  static const Need needs[] = {
      {"100a", {"tcgen05."}},
      {"90a", {"wgmma.", "setmaxnreg."}},
      {"90", {"cp.async.bulk", "::cluster", "barrier.cluster", "stmatrix.", "elect.sync"}},
      {"89", {".e4m3", ".e5m2"}},
      {"80", {"cp.async", "mbarrier.", "redux.sync", ".m16n8k16", ".m16n8k32", ".bf16", ".tf32"}}};
  for (const Need& need : needs)
    if (std::ranges::any_of(need.words, [&](StringRef word) { return literal.contains(word); }))
      return Architecture::parse(need.architecture);
  return std::nullopt;
}

/// The architecture of a command in a comment, such as "nvcc -arch=sm_90 a.cu".
std::optional<Architecture> architectureInComment(StringRef comment) {
  const StringRef command = comment.split("nvcc ").second.split("arch").second.ltrim(" =");
  if (!command.starts_with("sm_") && !command.starts_with("compute_"))
    return std::nullopt;
  return Architecture::parse(command.take_while(text::isWordCharacter));
}

} // namespace

std::vector<Include> scanIncludes(std::string_view whole) {
  const StringRef text = whole;
  std::vector<Include> includes;
  Conditions conditions;
  RawStrings rawStrings(text);
  bool inComment = false;
  std::size_t previous = 0;
  for (std::size_t hash = text.find('#'); hash != StringRef::npos;
       hash = text.find('#', hash + 1)) {
    std::size_t start = hash;
    while (start > 0 && (whole[start - 1] == ' ' || whole[start - 1] == '\t'))
      --start;
    if (start > 0 && whole[start - 1] != '\n' && whole[start - 1] != '\r')
      continue;
    if (rawStrings.contain(hash))
      continue;
    StringRef rest = text.slice(hash + 1, text.find_first_of("\r\n", hash)).ltrim();
    const StringRef directive = rest.take_while(llvm::isAlpha);
    rest = rest.drop_front(directive.size()).ltrim();
    if (directive != "include") {
      conditions.read(directive, rest);
      continue;
    }
    inComment = endsInComment(text.slice(previous, hash), inComment);
    previous = hash;
    const bool angled = rest.starts_with("<");
    const std::size_t end = rest.find(angled ? '>' : '"', 1);
    if (!inComment && !conditions.isNever() && (angled || rest.starts_with("\"")) &&
        end != StringRef::npos && end > 1)
      includes.push_back({rest.slice(1, end).str(), angled, conditions.isConditional(),
                          conditions.enablingMacro()});
    conditions.read(directive, rest);
  }
  return includes;
}

SourceTraits scanTraits(std::string_view text) {
  SourceTraits traits;
  const auto need = [&](std::optional<Architecture> architecture) {
    traits.architecture = std::max(traits.architecture, architecture);
  };
  const std::vector<text::Token> tokens = text::lex(text.substr(0, kMaxTraitBytes));
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const text::Token& token = tokens[i];
    const StringRef word = token.text;
    const auto follows = [&](std::size_t ahead, std::string_view spelling) {
      return i + ahead < tokens.size() && tokens[i + ahead].is(spelling);
    };
    switch (token.kind) {
    case text::TokenKind::Comment:
      need(architectureInComment(word));
      break;
    case text::TokenKind::String:
      need(needOfAssembly(word));
      break;
    case text::TokenKind::LaunchOpen:
      traits.hasKernels = true;
      break;
    case text::TokenKind::Keyword:
      traits.needsCxx20 |=
          !token.inDirective &&
          (word == "consteval" || word == "constinit" || word == "co_await" ||
           (word == "concept" && follows(2, "=")) ||
           (word == "requires" && i > 0 && (tokens[i - 1].is(">") || tokens[i - 1].is(")"))));
      break;
    case text::TokenKind::Identifier:
      if (const auto found = namesByArchitecture().find(word); found != namesByArchitecture().end())
        need(found->second);
      traits.hasKernels |= word == "__global__" && !token.inDirective;
      traits.hasCudaWords |=
          isListed(word, "__device__ __host__ __shared__ __constant__ __managed__ "
                         "__forceinline__ threadIdx blockIdx dim3 cudaError_t cudaStream_t");
      traits.hasMain |= word == "main" && follows(1, "(");
      break;
    default:
      traits.needsCxx20 |= word == "<=>";
    }
  }
  traits.hasCudaWords |= traits.hasKernels;
  return traits;
}

} // namespace cudals::project
