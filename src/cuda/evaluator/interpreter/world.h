#pragma once

#include "cudals/cuda/evaluator/evaluator.h"
#include "domain/memory.h"
#include "program.h"

#include <llvm/ADT/DenseSet.h>

namespace cudals::cuda::evaluator {

class Interpreter;

/// What outlasts a run.
struct Session {
  Program program;
  std::vector<Observer*> observers;
  /// Canonical declarations.
  llvm::DenseSet<const clang::FunctionDecl*> entered;
  llvm::DenseSet<const clang::Stmt*> reachedLaunches;
};

/// What the host's code and the kernels of one run share.
class World {
public:
  World(Session& lasting, const RunOptions& chosen) : session(lasting), options(chosen) {}

  /// An integer that nothing gives, with `model` standing in for it.
  Scalar standIn(std::uint64_t term, std::int64_t model);
  /// An input of the type: a stand-in size, a pointer to foreign memory, or an unknown.
  Scalar input(clang::QualType type, std::uint64_t term);
  Scalar handleOf(const clang::NamedDecl& decl);

  Session& session;
  const RunOptions options;
  Memory memory;
  /// Variables with static storage, and the handles of functions and classes.
  llvm::DenseMap<const clang::Decl*, ObjectId> statics;
  /// Indexed by `Site::call`.
  std::vector<Site> calls{Site{}};
  std::uint32_t now = 1;

  Interpreter* host = nullptr;
  /// The host's, or that of the block.
  const Interpreter* running = nullptr;
  const Launch* launch = nullptr;
  const Block* block = nullptr;
  /// While it is positive, observers hear nothing.
  int quiet = 0;
  bool watchesLocals = false;

private:
  llvm::DenseMap<std::uint64_t, ObjectId> foreign_;
  llvm::DenseMap<std::uint64_t, std::uint16_t> standInSources_;
};

} // namespace cudals::cuda::evaluator
