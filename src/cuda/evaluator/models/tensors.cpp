// PyTorch's tensors.

#include "cudals/cuda/evaluator/syntax.h"
#include "libraries.h"

#include <clang/AST/ASTContext.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

/// A tensor is kept as a pointer to a description, which has these offsets. Unseen code that gets
/// the tensor so reaches its data too. What a caller's tensor does not give is an input.
constexpr std::int64_t kData = 0;
constexpr std::int64_t kCount = 8;
constexpr std::int64_t kSizes = 16;
constexpr std::int64_t kMaxDimensions = 8;

/// The members that change nothing, and of whose results nothing is known.
bool isQuery(StringRef name) {
  return name.starts_with("is_") ||
         llvm::is_contained({"device", "get_device", "options", "scalar_type", "dtype", "type",
                             "dim", "ndimension", "sizes", "strides", "stride", "defined",
                             "element_size"},
                            name);
}

class TensorCall {
public:
  TensorCall(HostRun& run, Call& call) : run_(run), call_(call), context_(run.program.context()) {}

  std::optional<Value> callMember(const Scalar& self) {
    const StringRef name = call_.facts.name;
    if (isa<CXXDestructorDecl>(call_.callee))
      return Value();
    if ((isa<CXXConstructorDecl>(call_.callee) ||
         call_.callee->getOverloadedOperator() == OO_Equal) &&
        call_.written.size() == 1 && isTensor(call_.written[0]->getType())) {
      run_.poke(self, 8, pointerAt(call_.scalar(0)));
      return self;
    }
    const Scalar tensor = pointerAt(self);
    if (name == "numel")
      return numberAt(tensor.plus(kCount));
    if (const std::int64_t axis = call_.scalar(0).known().value_or(-1);
        name == "size" && axis >= 0 && axis < kMaxDimensions)
      return numberAt(tensor.plus(kSizes + 8 * axis));
    if (llvm::is_contained({"data_ptr", "mutable_data_ptr", "const_data_ptr", "data"}, name) &&
        call_.callee->getReturnType()->isPointerType())
      return dataOf(tensor);
    if (name == "contiguous" && call_.destination) {
      run_.poke(*call_.destination, 8, tensor);
      return Value();
    }
    return isQuery(name) ? std::optional(run_.unknownResult(call_, run_.fresh(0))) : std::nullopt;
  }

  /// `empty`, `zeros` and their kin.
  std::optional<Value> callFactory(const Value& result) {
    StringRef name = call_.facts.name;
    const bool isLike = name.consume_back("_like");
    if (!llvm::is_contained({"empty", "zeros", "ones"}, name) || call_.written.size() < 2 ||
        identifierOf(call_.written[1]->getType()->getAsRecordDecl()) != "TensorOptions")
      return std::nullopt;
    const ObjectId id = run_.memory.create(Space::Foreign, Allocator::None, Scalar::lost());
    run_.memory[id].preexisting = true;
    const Scalar tensor = Scalar::pointer(id);
    if (isLike)
      copySizes(tensor, pointerAt(call_.scalar(0)));
    else
      readSizes(tensor);
    const bool isOnHost = !isLike && namesNoDevice(call_.written[1]);
    const ObjectId data = run_.allocate(isOnHost ? Space::Host : Space::Foreign, Allocator::Tensor,
                                        Scalar::lost(), call_.expression);
    if (name != "empty")
      run_.memory.forget(data);
    run_.poke(tensor.plus(kData), 8, Scalar::pointer(data));
    run_.poke(result, 8, tensor);
    return Value();
  }

private:
  Scalar pointerAt(const Scalar& address) const {
    return run_.peek(address, context_.VoidPtrTy).uniform();
  }
  Scalar numberAt(const Scalar& address) const {
    return run_.peek(address, context_.LongTy).uniform();
  }

  /// The type of the elements shows only here.
  Scalar dataOf(const Scalar& tensor) {
    const Scalar data = pointerAt(tensor.plus(kData));
    const std::int64_t element =
        run_.program.sizeOf(call_.callee->getReturnType()->getPointeeType());
    if (data.object && element > 0 && run_.memory[data.object].size.is(Scalar::Unknown)) {
      const Scalar bytes = product(numberAt(tensor.plus(kCount)), Scalar::integer(element));
      run_.memory[data.object].size = bytes;
    }
    return data;
  }

  void copySizes(const Scalar& to, const Scalar& from) {
    for (std::int64_t at = kCount; at < kSizes + 8 * kMaxDimensions; at += 8)
      run_.poke(to.plus(at), 8, numberAt(from.plus(at)));
  }

  /// From the first argument, an `ArrayRef`: a pointer and a length.
  void readSizes(const Scalar& tensor) {
    const Scalar sizes = pointerAt(call_.scalar(0));
    const std::int64_t dimensions = numberAt(call_.scalar(0).plus(8)).known().value_or(-1);
    if (dimensions < 0 || dimensions > kMaxDimensions)
      return;
    Scalar count = Scalar::integer(1);
    for (std::int64_t axis = 0; axis < dimensions; ++axis) {
      const Scalar size = numberAt(sizes.plus(8 * axis));
      run_.poke(tensor.plus(kSizes + 8 * axis), 8, size);
      count = product(count, size);
    }
    run_.poke(tensor.plus(kCount), 8, count);
  }

  /// Whether the options are left out or are only a type, so that the tensor is the CPU's.
  static bool namesNoDevice(const Expr* options) {
    const Expr* written = options->IgnoreUnlessSpelledInSource();
    return isa<CXXDefaultArgExpr>(options) ||
           identifierOf(written->getType()->getAsEnumDecl()) == "ScalarType";
  }

  HostRun& run_;
  Call& call_;
  ASTContext& context_;
};

} // namespace

std::optional<Value> callTensor(HostRun& run, Call& call) {
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  if (method == nullptr)
    return call.destination ? TensorCall(run, call).callFactory(*call.destination) : std::nullopt;
  if (call.self && isTensor(run.program.context().getCanonicalTagType(method->getParent())))
    return TensorCall(run, call).callMember(call.self->uniform());
  return std::nullopt;
}

} // namespace cudals::cuda::evaluator
