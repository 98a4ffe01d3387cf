#pragma once

#include "arithmetic.h"
#include "cudals/cuda/evaluator/evaluator.h"
#include "memory.h"
#include "program.h"
#include "streams.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/DenseSet.h>

#include <map>

namespace cudals::cuda::evaluator {

/// Threads that wait at a later statement while the others go on.
struct Exit {
  /// `active` holds the waiting lanes.
  Path path;
  /// Only where a branch on an unknown may have put one lane both here and elsewhere.
  std::unique_ptr<Snapshot> state;
  /// `Machine::forks_` when the construct began, and the size of its stack of locals.
  std::uint32_t forks = 0;
  std::size_t locals = 0;
};

/// The active lanes, sorted by a condition. Those that it does not decide are on both sides.
struct Split {
  Lanes yes;
  Lanes no;
  Lanes dataDependent;
  Lanes doubtful;
  Lanes assumed;
  bool forks = false;
  /// Whether it forks, but in all lanes alike.
  bool isUniform = false;
  /// The condition in a lane that it does not decide.
  Scalar undecided;
};

struct Frame {
  const clang::FunctionDecl* function = nullptr;
  /// Each variable's address; for a reference, that of what it refers to.
  llvm::SmallDenseMap<const void*, Value, 8> variables;
  Value self;
  Value result;
  Exit returned;
  llvm::SmallVector<Exit*, 4> breaks;
  llvm::SmallVector<Exit*, 4> continues;
  /// For the labels of `goto` and `switch`.
  std::map<const clang::Stmt*, Exit> labels;
  llvm::SmallDenseSet<const clang::Stmt*, 2> passedLabels;
  /// Lanes that stay assumed until the function returns.
  Lanes assumed;
  std::uint32_t call = 0;
  ObjectId firstObject = 0;
};

/// A call whose arguments are evaluated: scalars to values, all else to addresses.
struct Call {
  const clang::Expr* expression = nullptr;
  /// Where a call that no expression spells takes place.
  const clang::Stmt* statement = nullptr;
  const clang::FunctionDecl* callee = nullptr;
  FunctionFacts facts;
  std::optional<Value> self;
  llvm::SmallVector<Value, 6> arguments;
  llvm::ArrayRef<const clang::Expr*> written;
  /// Where a result of class type goes.
  std::optional<Value> destination;

  const clang::Stmt* site() const { return expression ? expression : statement; }
  /// As the host sees it. Unknown past the last.
  Scalar scalar(std::size_t index) const {
    return index < arguments.size() ? arguments[index].uniform() : Scalar::lost();
  }
  Value value(std::size_t index) const {
    return index < arguments.size() ? arguments[index] : Value();
  }
  const clang::Expr* source(std::size_t index) const {
    return index < written.size() ? written[index] : nullptr;
  }
};

/// What a kernel is started with.
struct LaunchRequest {
  Launch launch;
  Scalar stream;
  /// For each parameter, as in `Call`.
  llvm::SmallVector<Value, 6> arguments;
};

/// What the launches of one run have in common.
struct RuntimeState {
  Streams streams;
  llvm::DenseMap<const clang::FunctionDecl*, Scalar> sharedOptIns;
  /// Whether the limit was raised for a kernel that is not known.
  bool unknownOptIn = false;
  /// Whether work is being recorded into a graph, and does not run yet.
  bool capturing = false;
  /// What the work uses that is being recorded, and that of each graph that is as it was recorded.
  using GraphUses = std::vector<std::pair<ObjectId, PendingUse>>;
  GraphUses captured;
  std::map<ObjectId, GraphUses> graphs;
  bool wasReset = false;
  bool sawUnknownCode = false;
};

/// An interpreter of Clang's AST for all the threads of a block at once. The host is a block of one
/// thread. An expression gives a scalar's value, and the address of anything else.
class Machine final : public Evaluation {
public:
  explicit Machine(const frontend::ParsedUnit& unit);

  // Runs.
  RunSummary runHost(const clang::FunctionDecl& function, const RunOptions& options);
  RunSummary runKernel(const clang::FunctionDecl& kernel, const Dim3& block,
                       const RunOptions& options);
  std::vector<Observer*> observers;
  llvm::DenseSet<const clang::FunctionDecl*> entered;
  llvm::DenseSet<const clang::Stmt*> reachedLaunches;

  // What observers may ask.
  const Object& object(ObjectId id) const override { return memory[id]; }
  Site callerOf(const Site& site) const override { return calls_[site.call]; }
  const Path& path() const override { return path_; }
  const Launch* launch() const override { return launch_; }
  const Block* block() const override { return block_; }
  std::uint32_t now() const override { return now_; }
  bool sharesPathWith(std::uint32_t time, std::uint32_t branch) const override;
  std::uint32_t branch() const override { return branches_.back(); }
  std::uint16_t assumedSources() const override { return assumedSources_; }
  bool tellsThreadsApart() const override { return readsThreadIndex_; }
  bool standInsDivide() const override { return standInsDivide_; }
  bool standInsRejected() const override { return standInsRejected_; }
  bool isFinished(const PendingUse& use) const override { return runtime.streams.isFinished(use); }

  // What the models of libraries use.
  Program program;
  Memory memory;
  RuntimeState runtime;

  bool onDevice() const { return block_ != nullptr; }
  bool isRunning() const { return firstActive_ >= 0; }
  int firstActive() const { return std::max(firstActive_, 0); }
  Site siteOf(const clang::Stmt* statement) const { return {statement, frame_ ? frame_->call : 0}; }
  template <class... Parameters, class... Arguments>
  void notify(void (Observer::*event)(Parameters...), const Arguments&... arguments) {
    if (!quiet_ && isRunning())
      for (Observer* observer : observers)
        (observer->*event)(arguments...);
  }
  /// Computes a value for each active lane.
  template <class Function>
  Value generate(Function&& compute);
  template <class Function>
  Value map(const Value& value, Function&& compute);
  /// `compute` must give an unknown if either operand is one.
  template <class Function>
  Value zip(const Value& left, const Value& right, Function&& compute);
  Value offset(const Value& address, std::int64_t bytes);
  Value combine(clang::BinaryOperatorKind op, const Value& left, clang::QualType leftType,
                const Value& right, clang::QualType rightType);

  Scalar fresh(unsigned flags = Scalar::Murky) {
    return Scalar::unknown(memory.freshTerm(), flags);
  }
  /// An integer that nothing gives, with `model` standing in for it.
  Scalar standIn(std::uint64_t term, std::int64_t model);
  /// An input of the type: a stand-in size, a pointer to foreign memory, or an unknown.
  Scalar input(clang::QualType type, std::uint64_t term);
  Scalar handleOf(const clang::NamedDecl& decl);
  Scalar staticAddress(const clang::VarDecl& variable);
  Value builtin(int variable, int axis);
  ObjectId allocate(Space space, Allocator allocator, const Scalar& size, const clang::Stmt* at);

  Value load(const Value& address, clang::QualType type, const clang::Stmt* at,
             bool isUpdate = false);
  void store(const Value& address, clang::QualType type, const Value& value, const clang::Stmt* at,
             bool isUpdate = false);
  /// Reads and writes that observers do not see.
  Value peek(const Value& address, clang::QualType type);
  void poke(const Value& address, std::int64_t size, const Value& value, bool isFill = false);
  void announce(const Access& access);
  /// Records a change that a model made directly, for the loops around it.
  void noteWrite(ObjectId id, const Extent& extent) { writes_.push_back({id, extent}); }
  void copyObject(const Value& to, const Value& from, clang::QualType type,
                  const clang::Stmt* readAt, const clang::Stmt* writeAt = nullptr);
  /// Code that is not evaluated may write the object, and with `deep` all that it leads to.
  void clobber(ObjectId id, bool deep);
  void clobber(const Value& pointer, bool deep);
  void synchronize(const Barrier& barrier);
  void notePending(const Scalar& pointer, PendingUse use);
  /// The active threads end, as by `exit` or a trap.
  void terminate();

  /// Runs the call's body if it has one, and otherwise assumes the worst.
  Value follow(Call& call);
  Value dispatch(Call& call);
  Value assumeWorst(Call& call);
  /// An unknown of the call's result type.
  Value unknownResult(const Call& call, const Scalar& unknown);
  void destroy(const Value& address, clang::QualType type, const clang::Stmt* at);
  void release(const Release& release);
  /// Before a use of memory that one side of a branch released: goes on as if that side was taken,
  /// provided that nothing since could have kept it from coming here.
  void assumeReleasingPath(ObjectId id);
  void startLaunch(LaunchRequest& request);
  std::array<Scalar, 3> readDim3(const Scalar& address);

private:
  struct Local {
    ObjectId object = 0;
    /// Null if there is nothing to destroy.
    clang::QualType destroyedAs;
    const clang::Stmt* declaration = nullptr;
  };
  struct Write {
    ObjectId object = 0;
    Extent extent;
    bool isKnown = false;
  };
  /// The values in one shared object. Unknown ones are not kept.
  struct SharedContents {
    llvm::DenseMap<std::int64_t, std::pair<Scalar, std::int64_t>> known;
    std::uint64_t version = 0;
    /// Of all the values that were stored.
    unsigned flags = 0;
  };
  struct LaunchRecord {
    llvm::SmallVector<std::uint64_t, 2> fingerprints;
    /// The places in `Launch::pointers` of those that were written through.
    llvm::SmallDenseSet<unsigned, 4> writtenPointers;
  };
  struct LoopRun;
  class Quiet;

  // machine.cpp: runs, steps and the paths of threads.
  void reset(const RunOptions& options);
  void bindInputs(Call& call);
  bool spend(std::int64_t steps);
  /// Gives up the block, or on the host the run, because of `cause` or for want of steps.
  void halt(const clang::Stmt* cause);
  void setActive(const Lanes& lanes);
  bool isUndecided(const Scalar& truth) const;
  Split split(const Value& condition);
  void enter(const Split& split, bool side);
  Exit openExit() const;
  void park(Exit& exit);
  void resume(Exit& exit);
  void rejoin(const Path& before);
  void choose(const Split& split, llvm::function_ref<void()> yes, llvm::function_ref<void()> no);

  // statements.cpp
  void execute(const clang::Stmt* statement);
  void executeStatement(const clang::Stmt& statement);
  void executeIf(const clang::IfStmt& statement);
  void executeSwitch(const clang::SwitchStmt& statement);
  void executeReturn(const clang::ReturnStmt& statement);
  void executeGoto(const clang::GotoStmt& statement);
  void executeAsm(const clang::GCCAsmStmt& statement);
  void declare(const clang::VarDecl& variable, const clang::Stmt* at);
  void jump(Exit& target);
  void destroyLocals(const std::vector<Local>& stack, std::size_t from);
  void closeScope(std::vector<Local>& stack, std::size_t from);
  void findLeaks(const clang::Stmt* at);

  // loops.cpp
  void executeLoop(LoopRun& loop);
  void executeLoop(const clang::Stmt& statement);
  bool shortenLoop(LoopRun& loop);
  std::optional<std::int64_t> remainingTrips(LoopRun& loop);
  void stepInductions(LoopRun& loop, std::int64_t trips);
  void forgetLoopEffects(LoopRun& loop, bool keepInductions);
  void blur(ObjectId id, const Extent& extent);

  // expressions.cpp
  Value evaluate(const clang::Expr* expression);
  Value evaluateExpression(const clang::Expr& expression);
  Value evaluateConstant(const clang::Expr& expression);
  Value evaluateName(const clang::ValueDecl& decl);
  Value evaluateMember(const clang::MemberExpr& member);
  Value evaluateSubscript(const clang::ArraySubscriptExpr& subscript);
  Value evaluateCast(const clang::CastExpr& cast);
  Value evaluateUnary(const clang::UnaryOperator& unary);
  Value evaluateBinary(const clang::BinaryOperator& binary);
  Value evaluateLogical(const clang::BinaryOperator& binary);
  Value evaluateAssignment(const clang::BinaryOperator& assignment);
  /// With `loads`, the value of the chosen variable rather than its address.
  Value evaluateConditional(const clang::AbstractConditionalOperator& conditional, bool loads);
  void assign(const clang::Expr& target, const Value& address, Value value, bool isUpdate);

  // objects.cpp
  ObjectId createLocal(clang::QualType type, const clang::NamedDecl* decl);
  Value materialize(const clang::Expr& expression, std::vector<Local>& stack);
  Scalar hostCopyOf(const clang::VarDecl& variable);
  void initializeStatic(ObjectId id, const clang::VarDecl& variable);
  void initialize(const Value& address, clang::QualType type, const clang::Expr* initializer);
  void initializeList(const Value& address, clang::QualType type,
                      llvm::ArrayRef<const clang::Expr*> parts, const clang::Expr& list);
  void construct(const Value& address, const clang::CXXConstructExpr& construction);
  void initializeMembers(const clang::CXXConstructorDecl& constructor, const Call& call);
  void destroyMembers(const Value& address, const clang::CXXRecordDecl& record,
                      const clang::Stmt* at);
  Value evaluateNew(const clang::CXXNewExpr& expression);
  void evaluateDelete(const clang::CXXDeleteExpr& expression);
  const clang::CXXRecordDecl* dynamicClassOf(const Value& address, clang::QualType type);

  // calls.cpp
  Value evaluateCall(const clang::CallExpr& expression, const Value* destination);
  const clang::FunctionDecl* resolveCallee(const clang::CallExpr& expression, Call& call);
  void bindParameters(const clang::FunctionDecl& definition, const Call& call);
  void bindCaptures(const clang::CXXMethodDecl& method);
  void forgetGlobals();

  // access.cpp
  bool isOwn(const Object& object) const;
  Value peekOwn(const Scalar& address, clang::QualType type, std::int64_t size);
  Value peekDevice(const Value& address, clang::QualType type, std::int64_t size);
  void pokeOwn(const Scalar& address, Cell cell, const Lanes& lanes);
  void pokeDevice(ObjectId id, const Value& address, std::int64_t size, const Value& value,
                  const Lanes& lanes);
  template <class Function>
  void forEachObject(const Value& address, Function&& visit);

  // launches.cpp
  void evaluateLaunch(const clang::CallExpr& expression);
  llvm::SmallVector<ObjectId> findPointers(LaunchRequest& request);
  void finishLaunch(const LaunchRequest& request, llvm::ArrayRef<ObjectId> writable,
                    const LaunchRecord* earlier);
  void runGrid(const LaunchRequest& request, std::int64_t steps);
  bool writesInOrder(ObjectId id) const;
  bool runBlock(const LaunchRequest& request, const Block& block);

  RunOptions options_;
  RunSummary summary_;
  bool startsAtMain_ = false;
  /// Whether unseen code may have changed the program's variables.
  bool globalsUnknown_ = false;
  bool standInsDivide_ = false;
  /// Whether the launch took a remainder of its block's index, so that far blocks may meet.
  bool wrapsBlockIndex_ = false;
  bool standInsRejected_ = false;
  /// Whether the host's innermost loop is known to end after this iteration.
  bool inLastIteration_ = false;
  std::uint16_t assumedSources_ = 0;
  llvm::DenseMap<std::uint64_t, std::uint16_t> standInSources_;
  /// The unknowns that the host has compared with 1, and so may know to be 1.
  llvm::DenseSet<std::uint64_t> testedForOne_;
  int quiet_ = 0;

  /// The steps taken, the number at which to stop, and those of them that kernels took.
  std::int64_t steps_ = 0;
  std::int64_t stepLimit_ = 0;
  std::int64_t deviceSteps_ = 0;
  bool halted_ = false;
  int depth_ = 0;

  Path path_;
  int firstActive_ = -1;
  int activeCount_ = 0;
  /// Counts the branches on unknowns, and remembers the last one's condition.
  std::uint32_t forks_ = 0;
  Scalar lastFork_;
  /// Counts those branches, and the calls of unseen code, which may not return.
  std::uint32_t doubts_ = 1;
  std::uint32_t now_ = 1;
  /// When each open uniform branch on an unknown began, and the times of those that led away.
  std::vector<std::uint32_t> branches_{0};
  std::vector<std::pair<std::uint32_t, std::uint32_t>> deadEnds_;
  std::shared_ptr<const Lanes> lastOwners_;

  Frame* frame_ = nullptr;
  std::vector<Site> calls_;
  llvm::SmallVector<const clang::FunctionDecl*, 16> callStack_;
  std::vector<Local> locals_;
  std::vector<Local> temporaries_;
  std::vector<Write> writes_;
  std::vector<ObjectId> allocations_;
  llvm::DenseMap<const clang::Decl*, ObjectId> statics_;
  llvm::DenseMap<const clang::Decl*, ObjectId> hostCopies_;
  llvm::DenseMap<std::uint64_t, ObjectId> foreign_;

  const Launch* launch_ = nullptr;
  const Block* block_ = nullptr;
  std::int64_t loopAllowance_ = 0;
  std::array<Value, 3> threadIndex_;
  std::array<Scalar, 3> grid_;
  std::array<bool, 3> readsBlockIndex_{};
  bool readsThreadIndex_ = false;
  std::uint32_t barriers_ = 0;
  /// Whether every iteration and call of the launch has been evaluated so far.
  bool exhaustive_ = true;
  ObjectId dynamicShared_ = 0;
  llvm::DenseMap<ObjectId, SharedContents> shared_;
  llvm::MapVector<ObjectId, Extent> launchWrites_;
  /// For each evaluated block of a launch, its place in the grid and what it wrote.
  std::vector<std::pair<std::int64_t, llvm::MapVector<ObjectId, Extent>>> blockWrites_;
  std::map<std::pair<const clang::Stmt*, const clang::FunctionDecl*>, LaunchRecord> launchRecords_;
};

/// Keeps events from the observers while it lives.
class Machine::Quiet {
public:
  explicit Quiet(Machine& machine) : machine_(machine) { ++machine.quiet_; }
  ~Quiet() { --machine_.quiet_; }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;

private:
  Machine& machine_;
};

template <class Function>
Value Machine::generate(Function&& compute) {
  if (activeCount_ <= 1)
    return isRunning() ? Value(compute(firstActive_)) : Value();
  steps_ += activeCount_;
  Value result = Value::perLane(memory.width());
  Scalar first = compute(firstActive_);
  bool allEqual = true;
  bool allVary = true;
  unsigned flags = 0;
  path_.active.forEach([&](int lane) {
    const Scalar scalar = compute(lane);
    allEqual = allEqual && scalar == first;
    allVary = allVary && scalar.is(Scalar::Varies) && scalar.object == first.object;
    flags |= scalar.flags;
    result.set(lane, scalar);
  });
  first.flags = flags;
  return allEqual || allVary ? Value(first) : result;
}

template <class Function>
Value Machine::map(const Value& value, Function&& compute) {
  if (value.isUniform())
    return compute(value.uniform());
  return generate([&](int lane) { return compute(value[lane]); });
}

template <class Function>
Value Machine::zip(const Value& left, const Value& right, Function&& compute) {
  if (left.isUniform() && right.isUniform())
    return compute(left.uniform(), right.uniform());
  const Value& shared = left.isUniform() ? left : right;
  const Value& varying = left.isUniform() ? right : left;
  if (shared.isUniform() && shared.uniform().is(Scalar::Varies)) {
    const Scalar& sample = varying[firstActive()];
    Scalar result = compute(left[firstActive()], right[firstActive()]);
    if (!result.is(Scalar::Varies))
      result = derive(shared.uniform(), sample, 0);
    if (sample.object || !sample.is(Scalar::Unknown))
      result.flags |= Scalar::Indexed;
    return result;
  }
  return generate([&](int lane) { return compute(left[lane], right[lane]); });
}

} // namespace cudals::cuda::evaluator
