// index-overflow, for the sizes that the host computes.

#include "checks.h"
#include "huge_sizes.h"

#include <fmt/format.h>

namespace cudals::checks {
namespace {

using eval::Scalar;

constexpr std::int64_t kMostElements = kMostBytes / sizeof(double);

/// Only those count that become the size of a buffer, or the argument of a kernel.
class SizeOverflow : public Check {
public:
  explicit SizeOverflow(Reporter& findings) : Check(findings, {HugeSizes}) {}

  void runBegins() override {
    products_.clear();
    narrowings_.clear();
    lastCutProduct_ = {};
  }

  void widenedProduct(const eval::WidenedProduct& product) override {
    product.value->add(widened_);
    products_.push_back(
        {product.site, product.value->sources, {product.inputs.begin(), product.inputs.end()}});
  }

  void allocation(eval::ObjectId id) override {
    const Scalar& bytes = evaluation.object(id).size;
    checkWidened(bytes, "the size of a buffer");
    checkCutSize(bytes);
  }

  void launchBegins(const eval::Launch& launch) override {
    for (const eval::Launch::Pointer& pointer : launch.pointers)
      checkWidened(evaluation.object(pointer.object).size, "the size of a buffer");
    for (const Scalar& count : launch.numbers) {
      checkCount(launch, count);
      checkWidened(count, "a kernel's 64-bit count");
    }
  }

  void narrowedSize(const eval::Site& site, Scalar* size) override {
    size->add(narrowed_);
    narrowings_.try_emplace(size->bits + size->term, site);
    if (std::popcount(size->sources) > 1 && size->bits > UINT32_MAX)
      lastCutProduct_ = {site, size->sources};
  }

private:
  struct Product {
    eval::Site site;
    std::uint16_t sources = 0;
    llvm::SmallVector<eval::InputValue, 4> inputs;
  };

  /// Beside the sizes that the grid is made from, a single number is a stride or one more axis.
  static bool isCountOfElements(const eval::Launch& launch, const Scalar& count) {
    return std::popcount(count.sources) > 1 || launch.grid[0].sources == 0 ||
           (count.sources & launch.grid[0].sources) != 0;
  }

  void checkCount(const eval::Launch& launch, const Scalar& count) {
    const auto narrowing = narrowings_.find(count.bits + count.term);
    const auto causes = llvm::make_filter_range(
        launch.inputs, [&](const eval::InputValue& input) { return input.source & count.sources; });
    if (count.has(narrowed_) && narrowing != narrowings_.end() && count.bits > UINT32_MAX &&
        count.bits <= kMostElements &&
        llvm::any_of(causes, std::mem_fn(&eval::InputValue::isWide)) &&
        llvm::none_of(causes, isHugeAxis) && isCountOfElements(launch, count))
      reporter.report(
          CheckId::IndexOverflow, narrowing->second,
          fmt::format("{} is cut to 32 bits on its way to the kernel, but it is {}{}; refuse such "
                      "sizes, or keep 64 bits",
                      reporter.quoted(narrowing->second.statement), count.bits,
                      reporter.given(llvm::to_vector(causes))),
          Severity::Hint);
  }

  /// A product of several sizes was computed in 64 bits because it may need them.
  void checkCutSize(const Scalar& bytes) {
    if (bytes.has(narrowed_) && lastCutProduct_.site && bytes.sources == lastCutProduct_.sources)
      reporter.report(CheckId::IndexOverflow, lastCutProduct_.site,
                      fmt::format("{} is cut to 32 bits before it becomes the size of a buffer; "
                                  "refuse such sizes, or keep 64 bits",
                                  reporter.quoted(lastCutProduct_.site.statement)),
                      Severity::Hint);
  }

  void checkWidened(const Scalar& bytes, std::string_view role) {
    const auto product = llvm::find_if(llvm::reverse(products_), [&](const Product& each) {
      return bytes.has(widened_) && (each.sources & ~bytes.sources) == 0;
    });
    if (product != products_.rend())
      reporter.report(
          CheckId::IndexOverflow, product->site,
          fmt::format(
              "{} overflows its 32 bits before it becomes {}{}; make one factor 64 bits wide",
              reporter.quoted(product->site.statement), role, reporter.given(product->inputs)),
          warningIf(llvm::all_of(product->inputs, std::mem_fn(&eval::InputValue::isWide))));
  }

  const eval::Mark widened_ = evaluation.newMark();
  const eval::Mark narrowed_ = evaluation.newMark();
  /// Where the host has cut each size to 32 bits, by the size's identity.
  std::map<std::uint64_t, eval::Site> narrowings_;
  /// Those that the host has widened.
  std::vector<Product> products_;
  Product lastCutProduct_;
};

} // namespace

std::unique_ptr<Check> checkSizeOverflow(Reporter& reporter) {
  return std::make_unique<SizeOverflow>(reporter);
}

} // namespace cudals::checks
