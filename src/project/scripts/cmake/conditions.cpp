#include "interpreter.h"
#include "lists.h"
#include "scripts/header_templates.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;

constexpr int kMaxNesting = 64;

bool isPlatformVariable(StringRef name) {
  return isListed(name, "WIN32 MSVC APPLE MINGW CYGWIN ANDROID IOS EMSCRIPTEN UNIX LINUX QNX") ||
         name.starts_with("CMAKE_SYSTEM") || name.ends_with("_COMPILER_ID");
}

Verdict negated(Verdict verdict) {
  std::swap(verdict.toHold, verdict.toFail);
  if (verdict.truth)
    verdict.truth = !*verdict.truth;
  return verdict;
}

Verdict both(Verdict left, Verdict right) {
  Verdict result{.toHold = std::nullopt};
  if (left.truth == false || right.truth == false)
    result.truth = false;
  else if (left.truth && right.truth)
    result.truth = true;
  if (left.toHold && right.toHold) {
    result.toHold = std::move(left.toHold);
    result.toHold->merge(*right.toHold);
  }
  // One operand is enough to fail.
  if (result.truth != false)
    result.toFail = left.toFail ? std::move(left.toFail) : std::move(right.toFail);
  return result;
}

int compareVersions(StringRef left, StringRef right) {
  while (!left.empty() || !right.empty()) {
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    left.consumeInteger(10, first);
    right.consumeInteger(10, second);
    if (first != second)
      return first < second ? -1 : 1;
    left = left.split('.').second;
    right = right.split('.').second;
  }
  return 0;
}

/// Reads a condition by CMake's precedence: tests, then `NOT`, then `AND` and `OR` from the left.
class Condition {
public:
  Condition(const Words& words, const std::vector<bool>& quoted, Interpreter& interpreter)
      : words_(words), quoted_(quoted), interpreter_(interpreter) {}

  Verdict read(int depth = 0) {
    Verdict verdict = readOperand(depth);
    while (true) {
      if (take("AND"))
        verdict = both(std::move(verdict), readOperand(depth));
      else if (take("OR"))
        verdict = negated(both(negated(std::move(verdict)), negated(readOperand(depth))));
      else
        return verdict;
    }
  }

private:
  bool isBare(std::size_t index) const { return index < quoted_.size() && !quoted_[index]; }

  bool take(StringRef keyword) {
    const bool isThere = isBare(next_) && words_[next_] == keyword;
    next_ += isThere ? 1 : 0;
    return isThere;
  }

  Verdict readOperand(int depth) {
    if (depth > kMaxNesting)
      return {};
    if (take("NOT"))
      return negated(readOperand(depth + 1));
    if (take("(")) {
      Verdict inner = read(depth + 1);
      take(")");
      return inner;
    }
    const std::size_t first = next_++;
    if (isBare(first) && isListed(words_[first], "DEFINED EXISTS TARGET COMMAND POLICY TEST "
                                                 "IS_DIRECTORY IS_ABSOLUTE IS_SYMLINK"))
      return {test(words_[first], words_[next_++])};
    if (!isBare(next_) || isListed(words_[next_], "AND OR )"))
      return judgeValue(first);
    next_ += 2;
    return judgeComparison(first);
  }

  std::optional<bool> test(StringRef kind, const std::string& subject) {
    if (!isKnown(subject))
      return std::nullopt;
    if (kind == "DEFINED")
      return interpreter_.find(subject).has_value();
    if (kind == "TARGET")
      return interpreter_.model.targets.contains(subject) || subject.starts_with("CUDA::");
    if (kind == "COMMAND")
      return interpreter_.isCommand(subject);
    if (kind == "EXISTS" || kind == "IS_DIRECTORY")
      return subject.starts_with('/') && interpreter_.files.exists(subject) &&
             (kind == "EXISTS" || llvm::sys::fs::is_directory(subject));
    return kind == "POLICY" || (kind == "IS_ABSOLUTE" && subject.starts_with('/'));
  }

  /// Notes that the variable `name` decides the verdict: `holding` makes it hold.
  Verdict decidedBy(const std::string& name, std::optional<bool> truth,
                    const std::string& holding) {
    Verdict verdict{truth};
    const bool isFixed =
        isPlatformVariable(name) || isOtherGpuName(name) || isOtherGpuName(holding);
    const auto pin = [&](const std::string& value) {
      return isFixed                         ? std::nullopt
             : interpreter_.isPinnable(name) ? std::optional(Pins{{name, value}})
                                             : Pins{};
    };
    if (truth != true)
      verdict.toHold = pin(holding);
    if (truth != false && (truth || !isFixed))
      verdict.toFail = pin("OFF");
    return verdict;
  }

  Verdict judgeValue(std::size_t index) {
    const std::string& word = words_[index];
    if (!isKnown(word))
      return {};
    if (isOffValue(word))
      return {false};
    if (double number = 0;
        isListed(StringRef(word).upper(), "ON YES TRUE Y") || llvm::to_float(word, number))
      return {true};
    if (!isBare(index))
      return {false};
    std::optional<bool> truth;
    if (const std::optional<std::string> value = interpreter_.find(word))
      truth = isKnown(*value) ? std::optional(!isOffValue(*value)) : std::nullopt;
    else
      truth = isCudaSwitch(word);
    return decidedBy(word, truth, "ON");
  }

  std::string operandAt(std::size_t index) const {
    return isBare(index) ? interpreter_.find(words_[index]).value_or(words_[index]) : words_[index];
  }

  Verdict judgeComparison(std::size_t first) {
    const std::string left = operandAt(first);
    const std::string& written = words_[first + 2];
    StringRef relation = words_[first + 1];
    if (relation == "IN_LIST") {
      const std::string list = interpreter_.valueOf(written);
      interpreter_.spend(list.size());
      const bool isThere = llvm::is_contained(itemsOf(list), left);
      return {isThere || isKnown(list + left) ? std::optional(isThere) : std::nullopt};
    }
    const std::string right = relation == "MATCHES" ? written : operandAt(first + 2);
    interpreter_.spend(left.size() + right.size());
    const std::optional<bool> truth =
        isKnown(left + right) ? compare(left, relation, right) : std::nullopt;
    if (isBare(first) && isListed(relation, "STREQUAL MATCHES"))
      return decidedBy(words_[first], truth, right);
    return {truth};
  }

  std::optional<bool> compare(const std::string& left, StringRef relation,
                              const std::string& right) {
    if (relation == "MATCHES") {
      const std::optional<llvm::Regex> pattern = interpreter_.regex(right, left.size());
      llvm::SmallVector<StringRef> groups;
      if (!pattern)
        return std::nullopt;
      const bool matches = pattern->match(left, &groups);
      interpreter_.setMatches(groups);
      return matches;
    }
    int order = 0;
    if (relation.consume_front("STR") || relation.consume_front("PATH_")) {
      order = left.compare(right);
    } else if (left.empty() || right.empty() || !llvm::isDigit(left.back()) ||
               !llvm::isDigit(right.back())) {
      // The version of something that was not looked for.
      return StringRef(left).contains("VERSION") ? std::nullopt : std::optional(false);
    } else if (relation.consume_front("VERSION_")) {
      order = compareVersions(left, right);
    } else {
      const double difference =
          std::strtod(left.c_str(), nullptr) - std::strtod(right.c_str(), nullptr);
      order = (difference > 0) - (difference < 0);
    }
    return order == 0 ? relation.ends_with("EQUAL")
                      : relation.starts_with(order < 0 ? "LESS" : "GREATER");
  }

  const Words& words_;
  const std::vector<bool>& quoted_;
  Interpreter& interpreter_;
  std::size_t next_ = 0;
};

} // namespace

Verdict judge(const Words& condition, const std::vector<bool>& quoted, Interpreter& interpreter) {
  return Condition(condition, quoted, interpreter).read();
}

} // namespace cudals::project::cmake
