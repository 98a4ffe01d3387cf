#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace clang {
class AnnotateAttr;
class Decl;
class Expr;
class FunctionDecl;
class VarDecl;
} // namespace clang

/// What CUDA's specifiers say of a declaration, by nvcc's rules.
namespace cudals::cuda {

enum class ExecutionSpace { Host, Device, HostDevice, Kernel };

/// Where `function` runs: by the specifiers of all its declarations; for a lambda without any, by
/// the function around it; on both sides for what the compiler generates. `constexpr` is not
/// considered, since its effect depends on a flag.
ExecutionSpace executionSpaceOf(const clang::FunctionDecl& function);

/// Whether the compiler writes `function`: it is implicit, or defaulted where it is first declared.
bool isGenerated(const clang::FunctionDecl& function);

bool isKernel(const clang::FunctionDecl& function);

/// Whether any declaration of `function` carries `__host__`, `__device__` or `__global__`.
bool hasExplicitSpace(const clang::FunctionDecl& function);

/// `None` is an ordinary variable: on the host, or private to a thread.
enum class MemorySpace { None, Device, Shared, Constant, Managed };

MemorySpace memorySpaceOf(const clang::VarDecl& variable);

/// The specifier `name` ("device", "shared", "grid_constant", "launch_bounds", "cluster_dims",
/// "maxnreg") on any declaration of `decl`, with its place and its arguments.
const clang::AnnotateAttr* findSpecifier(const clang::Decl& decl, llvm::StringRef name);

/// The values of that specifier's arguments; nothing for one that depends on a template parameter.
llvm::SmallVector<std::optional<std::int64_t>, 3> specifierArguments(const clang::Decl& decl,
                                                                     llvm::StringRef name);

enum class Builtin { ThreadIdx, BlockIdx, BlockDim, GridDim, WarpSize };

/// Which of CUDA's built-in variables `variable` is. A user's variable of the same name is none.
std::optional<Builtin> builtinOf(const clang::VarDecl& variable);

/// A read such as `threadIdx.y`.
struct BuiltinComponent {
  Builtin variable;
  /// 0 for x, 1 for y, 2 for z.
  int axis = 0;
};

/// Looks through parentheses and implicit casts.
std::optional<BuiltinComponent> builtinComponentOf(const clang::Expr& expression);

} // namespace cudals::cuda
