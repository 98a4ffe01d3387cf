#include "lists.h"
#include "model.h"
#include "scripts/header_templates.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::project::cmake {
namespace {

using llvm::StringRef;
using Strings = llvm::ArrayRef<std::string>;

constexpr int kMaxNesting = 32;
/// A property can name others, and itself.
constexpr int kMaxPropertyReads = 200;

class Evaluator {
public:
  Evaluator(StringRef language, const Model& model, const Target* target)
      : language_(language), model_(model), target_(target) {}

  /// Takes text off the front of `text`, up to one of `stops` outside any expression.
  std::string read(StringRef& text, StringRef stops, int depth) {
    std::string result;
    while (!text.empty() && !stops.contains(text.front())) {
      if (depth < kMaxNesting && text.consume_front("$<")) {
        result += readExpression(text, depth + 1);
      } else {
        result += text.front();
        text = text.drop_front();
      }
    }
    return result;
  }

private:
  std::string readExpression(StringRef& text, int depth) {
    const std::string head = read(text, ":>", depth);
    std::vector<std::string> operands;
    while (text.consume_front(operands.empty() ? ":" : ","))
      operands.push_back(read(text, ",>", depth));
    text.consume_front(">");
    if (isListed(head, "1 BUILD_INTERFACE BUILD_LOCAL_INTERFACE COMPILE_ONLY GENEX_EVAL "
                       "TARGET_NAME_IF_EXISTS REMOVE_DUPLICATES"))
      return llvm::join(operands, ",");
    if (isListed(head, "0 INSTALL_INTERFACE LINK_ONLY") || !isKnown(head))
      return "";
    if (head == "COMMA" || head == "SEMICOLON")
      return head == "COMMA" ? "," : ";";
    if (operands.empty())
      return {kUnknown};
    if (head == "IF" && operands.size() == 3 && isKnown(operands[0]))
      return operands[operands[0] == "1" ? 1 : 2];
    if (head == "TARGET_PROPERTY")
      return property(operands, depth);
    const std::optional<bool> truth = test(head, operands);
    return truth ? std::to_string(static_cast<int>(*truth)) : std::string(1, kUnknown);
  }

  std::string property(Strings operands, int depth) {
    const auto named = model_.targets.find(operands.front());
    const Target* target = operands.size() == 1            ? target_
                           : named != model_.targets.end() ? &named->second
                                                           : nullptr;
    if (target == nullptr || ++propertyReads_ > kMaxPropertyReads)
      return {kUnknown};
    const auto found = target->properties.find(operands.back());
    StringRef text = found != target->properties.end() ? StringRef(found->second) : "";
    text = text.take_front(kMaxValueBytes);
    return read(text, "", depth);
  }

  std::optional<bool> test(StringRef name, Strings operands) const {
    const auto has = [&](StringRef value) { return llvm::is_contained(operands, value); };
    if ((name == "AND" && has("0")) || (name == "OR" && has("1")))
      return name == "OR";
    if (!llvm::all_of(operands, isKnown))
      return std::nullopt;
    if (name == "AND" || name == "OR")
      return name == "AND";
    if (name == "NOT" || name == "BOOL")
      return isOffValue(operands[0]) == (name == "NOT");
    if (name == "STREQUAL" || name == "EQUAL")
      return operands.front() == operands.back();
    if (name == "TARGET_EXISTS")
      return model_.targets.contains(operands[0]);
    if (name == "CONFIG")
      return has("Release") || has("RELEASE");
    if (name == "PLATFORM_ID")
      return has("Linux");
    if (name == "COMPILE_LANGUAGE")
      return has(language_);
    if (name == "COMPILE_LANG_AND_ID")
      return operands[0] == language_ && has(language_ == "CUDA" ? "NVIDIA" : "GNU");
    if (name.ends_with("_COMPILER_ID"))
      return has(name.starts_with("CUDA") ? "NVIDIA" : "GNU");
    return std::nullopt;
  }

  StringRef language_;
  const Model& model_;
  const Target* target_;
  int propertyReads_ = 0;
};

} // namespace

std::vector<std::string> evaluateList(StringRef list, StringRef language, const Model& model,
                                      const Target* target) {
  return itemsOf(Evaluator(language, model, target).read(list, "", 0));
}

} // namespace cudals::project::cmake
