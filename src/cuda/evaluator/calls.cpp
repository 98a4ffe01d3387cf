#include "cudals/cuda/attributes.h"
#include "cudals/cuda/evaluator/syntax.h"
#include "cudals/cuda/launch_syntax.h"
#include "cudals/cuda/status_types.h"
#include "machine.h"
#include "models.h"
#include "synchronizing.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <llvm/ADT/StringSet.h>

namespace cudals::cuda::evaluator {

using namespace clang;

namespace {

constexpr std::size_t kMaxCallDepth = 40;
constexpr std::ptrdiff_t kMaxRecursion = 3;
constexpr std::int64_t kStepsPerCall = 60;

/// The parts of the standard library that are small and plain enough to run as they are.
bool isPlainStandard(const FunctionFacts& facts) {
  static const llvm::StringSet<> classes{"array",
                                         "pair",
                                         "tuple",
                                         "unique_ptr",
                                         "default_delete",
                                         "span",
                                         "numeric_limits",
                                         "optional",
                                         "initializer_list",
                                         "integral_constant",
                                         "_Head_base",
                                         "_Tuple_impl",
                                         "__array_traits",
                                         "__uniq_ptr_impl",
                                         "__uniq_ptr_data",
                                         "__pair_base",
                                         "__normal_iterator",
                                         "__extent_storage",
                                         "reference_wrapper"};
  static const llvm::StringSet<> functions{
      "swap",      "exchange", "__exchange", "get",   "__get_helper", "make_unique",
      "make_pair", "tie",      "begin",      "end",   "make_tuple",   "size",
      "data",      "min",      "max",        "clamp", "ref",          "cref"};
  return facts.className.empty() ? functions.contains(facts.name)
                                 : classes.contains(facts.className);
}

bool comparesPlainStandard(const Call& call) {
  if (!call.callee->isOverloadedOperator() || call.self)
    return false;
  return llvm::any_of(call.callee->parameters(), [](const ParmVarDecl* parameter) {
    const StringRef name =
        identifierOf(parameter->getType().getNonReferenceType()->getAsRecordDecl());
    return name == "__normal_iterator" || name == "unique_ptr";
  });
}

bool isTrivialAssignment(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return method && method->isTrivial() &&
         (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator());
}

/// The object that a call of a member is made on, if it is written.
const Expr* objectOf(const Expr* call) {
  if (const auto* member = dyn_cast_or_null<CXXMemberCallExpr>(call))
    return member->getImplicitObjectArgument();
  const auto* operation = dyn_cast_or_null<CXXOperatorCallExpr>(call);
  return operation ? operation->getArg(0) : nullptr;
}

} // namespace

const FunctionDecl* Machine::resolveCallee(const CallExpr& expression, Call& call) {
  const FunctionDecl* callee = expression.getDirectCallee();
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (!callee) {
    const Object& target = memory[evaluate(expression.getCallee()).uniform().object];
    return target.space == Space::Handle ? dyn_cast_or_null<FunctionDecl>(target.decl) : nullptr;
  }
  const auto* member = dyn_cast<MemberExpr>(expression.getCallee()->IgnoreParenImpCasts());
  if (method && isa<CXXOperatorCallExpr>(expression) && !method->isExplicitObjectMemberFunction())
    call.self = evaluate(call.written.consume_front());
  else if (member)
    call.self = evaluate(member->getBase());
  if (!method || !call.self || !method->isVirtual() || (member && member->hasQualifier()) ||
      method->hasAttr<FinalAttr>() || method->getParent()->isEffectivelyFinal())
    return callee;
  const CXXRecordDecl* actual =
      dynamicClassOf(*call.self, program.context().getCanonicalTagType(method->getParent()));
  return actual ? method->getCorrespondingMethodInClass(actual) : nullptr;
}

Value Machine::evaluateCall(const CallExpr& expression, const Value* destination) {
  if (isa<CUDAKernelCallExpr>(expression)) {
    evaluateLaunch(expression);
    return {};
  }
  if (isa<CXXPseudoDestructorExpr>(expression.getCallee()->IgnoreParens()) ||
      expression.isUnevaluatedBuiltinCall(program.context()))
    return {};
  Call call{.expression = &expression, .written = {expression.getArgs(), expression.getNumArgs()}};
  if (destination)
    call.destination = *destination;
  call.callee = resolveCallee(expression, call);
  for (const Expr* argument : call.written)
    call.arguments.push_back(evaluate(argument));
  if (!call.callee)
    return assumeWorst(call);
  if (isTrivialAssignment(*call.callee) && call.self && !call.arguments.empty()) {
    const auto* assignment = dyn_cast<CXXOperatorCallExpr>(&expression);
    copyObject(*call.self, call.arguments[0],
               program.context().getCanonicalTagType(cast<CXXMethodDecl>(call.callee)->getParent()),
               call.written[0]->IgnoreParenImpCasts(),
               assignment ? assignment->getArg(0)->IgnoreParenImpCasts() : &expression);
    return *call.self;
  }
  call.facts = program.factsOf(*call.callee);
  return dispatch(call);
}

Value Machine::dispatch(Call& call) {
  if (!isRunning())
    return {};
  std::optional<Value> result;
  const auto attempt = [&](std::optional<Value> (*model)(Machine&, Call&)) {
    if (!result)
      result = model(*this, call);
  };
  switch (call.facts.origin) {
  case Origin::User:
    // A plain call of a kernel, through a pointer, reaches only its stub.
    if (call.facts.definition && (onDevice() || !isKernel(*call.callee)))
      return follow(call);
    break;
  case Origin::CooperativeGroups:
    if (onDevice())
      attempt(callCooperativeGroups);
    break;
  case Origin::Thrust:
    attempt(callContainer);
    break;
  case Origin::Standard:
    attempt(callContainer);
    [[fallthrough]];
  case Origin::Toolkit:
  case Origin::System:
  case Origin::DeviceLibrary:
    if (call.facts.origin != Origin::DeviceLibrary || onDevice())
      attempt(onDevice() ? callIntrinsic : callRuntime);
    if (call.facts.origin == Origin::DeviceLibrary && onDevice()) {
      attempt(callBlockPrimitive);
      attempt(callMatrixTransfer);
    }
    attempt(callMath);
    attempt(callLibrary);
    break;
  }
  if (result)
    return *result;
  if (call.callee->isNoReturn()) {
    terminate();
    return {};
  }
  announceHostAccess(*this, call);
  const bool isPlain = call.facts.origin == Origin::Standard
                           ? isPlainStandard(call.facts) || comparesPlainStandard(call)
                           : call.facts.origin == Origin::System;
  return isPlain ? follow(call) : assumeWorst(call);
}

void Machine::bindParameters(const FunctionDecl& definition, const Call& call) {
  for (const auto& [parameter, argument] : llvm::zip(definition.parameters(), call.arguments)) {
    const QualType type = parameter->getType();
    if (type->isReferenceType() || isAggregate(type)) {
      frame_->variables[parameter] = argument;
      continue;
    }
    const ObjectId id = createLocal(type, parameter);
    memory.write(id, {.size = program.sizeOf(type), .value = argument});
    locals_.push_back({id});
    frame_->variables[parameter] = Scalar::pointer(id);
  }
}

void Machine::bindCaptures(const CXXMethodDecl& method) {
  llvm::DenseMap<const ValueDecl*, FieldDecl*> captures;
  FieldDecl* capturedThis = nullptr;
  method.getParent()->getCaptureFields(captures, capturedThis);
  const Value closure = frame_->self;
  for (const auto& [variable, field] : captures) {
    const Value address = offset(closure, program.offsetOf(*field));
    const Value place =
        field->getType()->isReferenceType() ? peek(address, field->getType()) : address;
    frame_->variables[variable] = place;
  }
  if (capturedThis) {
    const Value address = offset(closure, program.offsetOf(*capturedThis));
    frame_->self =
        capturedThis->getType()->isPointerType() ? peek(address, capturedThis->getType()) : address;
  }
}

Value Machine::follow(Call& call) {
  const FunctionDecl* definition = call.facts.definition;
  if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(call.callee);
      method && method->isLambdaStaticInvoker())
    definition = method->getParent()->isGenericLambda()
                     ? nullptr
                     : method->getParent()->getLambdaCallOperator();
  if (!definition || (call.facts.differsOnHost && !onDevice()) ||
      callStack_.size() >= kMaxCallDepth || llvm::count(callStack_, definition) >= kMaxRecursion)
    return assumeWorst(call);
  if (!spend(kStepsPerCall))
    return {};
  entered.insert(definition->getCanonicalDecl());

  const QualType resultType = definition->getReturnType();
  Frame frame;
  frame.function = definition;
  frame.self = call.self.value_or(Value());
  ObjectId slot = 0;
  if (call.destination) {
    frame.result = *call.destination;
  } else if (!resultType->isVoidType()) {
    slot = createLocal(resultType, nullptr);
    frame.result = Scalar::pointer(slot);
  }
  frame.returned = openExit();
  frame.assumed = path_.assumed;
  frame.firstObject = memory.nextId();
  if (call.site()) {
    frame.call = calls_.size();
    calls_.push_back(siteOf(call.site()));
  }
  const Path before = path_;
  Frame* caller = std::exchange(frame_, &frame);
  callStack_.push_back(definition);

  bindParameters(*definition, call);
  if (isLambdaCallOperator(definition))
    bindCaptures(*cast<CXXMethodDecl>(definition));
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(definition))
    initializeMembers(*constructor, call);
  execute(definition->getBody());
  if (llvm::any_of(frame.labels, [](const auto& label) { return label.second.path.active.any(); }))
    halt(definition->getBody());
  if (!onDevice())
    findLeaks(definition->getBody());
  resume(frame.returned);
  closeScope(locals_, frame.returned.locals);
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(definition))
    destroyMembers(frame.self, *destructor->getParent(), definition->getBody());

  callStack_.pop_back();
  frame_ = caller;
  path_.dataDependent = before.dataDependent;
  path_.doubtful = before.doubtful;
  path_.assumed = before.assumed;
  if (!slot)
    return {};
  Value result = peek(frame.result, resultType);
  if ((frame.assumed - before.assumed).any() && !resultType->isReferenceType())
    result = map(result, [](Scalar scalar) {
      scalar.flags |= Scalar::Assumed;
      return scalar;
    });
  memory.expire(slot);
  return result;
}

Value Machine::unknownResult(const Call& call, const Scalar& unknown) {
  const QualType type = call.callee       ? call.callee->getReturnType()
                        : call.expression ? call.expression->getType()
                                          : QualType();
  if (type.isNull())
    return unknown;
  if (call.destination) {
    if (onDevice())
      poke(*call.destination, program.sizeOf(type), unknown, true);
    return {};
  }
  if (onDevice())
    return unknown;
  // The evaluator follows the path on which calls into CUDA's libraries succeed.
  if (const EnumDecl* status = asStatus(type); status && call.facts.origin != Origin::User)
    return Scalar::integer(status->enumerator_begin()->getInitVal().getExtValue());
  return type->isPointerType() || type->isReferenceType() ? input(type, unknown.term) : unknown;
}

Value Machine::assumeWorst(Call& call) {
  const Origin origin = call.facts.origin;
  const bool isPure = origin == Origin::Toolkit && onDevice();
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call.callee);
  const bool isConstructor = isa_and_nonnull<CXXConstructorDecl>(method);
  Scalar result = onDevice() && !isPure ? Scalar::lost() : fresh(0);

  // A toolkit's function on the device computes on values, such as those of the half types.
  const auto read = [&](const Value& address, QualType type, const Expr* at) {
    if (program.sizeOf(type) > 0 && program.sizeOf(type) <= 16)
      return load(address, type, at ? at->IgnoreParenImpCasts() : call.site());
    return Value();
  };
  const auto depend = [&](const Value& operand) {
    result = derive(result, operand[firstActive()], 0);
    result.flags |= operand.isUniform() ? 0 : Scalar::Varies | Scalar::Indexed;
  };
  SmallVector<std::tuple<Value, QualType, const Expr*>, 2> outputs;
  const auto pass = [&](const Value& argument, QualType type, const Expr* written) {
    const bool isIndirect = type->isPointerType() || type->isReferenceType();
    const QualType target = isIndirect ? type->getPointeeType() : type;
    if (isPure && !type->isPointerType()) {
      if (type->isReferenceType() && !target.isConstQualified())
        outputs.emplace_back(argument, target, written);
      else
        depend(isIndirect || isAggregate(type) ? read(argument, target, written) : argument);
      return;
    }
    if (isPure)
      result.flags |= Scalar::Murky | Scalar::Varies;
    const ObjectId id = argument[firstActive()].object;
    if (!id)
      return;
    // A graph's node uses its pointers only when the graph runs.
    if (!onDevice() && type->isPointerType() && origin == Origin::Toolkit &&
        !call.facts.name.contains("Graph"))
      notify(&Observer::handOver, siteOf(written ? written : call.site()), argument.uniform());
    if (origin == Origin::User || (origin != Origin::Toolkit && type->isReferenceType()) ||
        origin == Origin::Standard || origin == Origin::Thrust)
      memory[id].escaped |= memory[id].allocator != Allocator::Variable;
    if (!isIndirect || !target.isConstQualified()) {
      clobber(argument, true);
      return;
    }
    // A constant object may still hold pointers that can be written through.
    for (const ObjectId pointee : memory.pointees(id)) {
      memory[pointee].escaped = true;
      clobber(pointee, true);
    }
  };
  if (call.self && method && !method->isStatic())
    pass(*call.self,
         program.context().getLValueReferenceType(method->getFunctionObjectParameterType()),
         objectOf(call.expression));
  else if (call.self && !method)
    clobber(*call.self, true);
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const Expr* written = call.source(index);
    if (call.callee && index < call.callee->getNumParams())
      pass(call.arguments[index], call.callee->getParamDecl(index)->getType(), written);
    else if (written && call.facts.name.contains("printf"))
      continue;
    else if (written)
      pass(call.arguments[index],
           written->isGLValue() ? program.context().getLValueReferenceType(written->getType())
                                : written->getType(),
           written);
  }
  const bool isUpdate = call.callee && call.callee->isOverloadedOperator() &&
                        call.callee->getOverloadedOperator() != OO_Equal;
  for (const auto& [address, type, written] : outputs) {
    const Stmt* at = written ? written->IgnoreParenImpCasts() : call.site();
    if (isUpdate)
      depend(load(address, type, at, true));
    if (isConstructor || program.sizeOf(type) > 16)
      poke(address, program.sizeOf(type), result, true);
    else
      store(address, type, result, at, isUpdate);
  }

  if (onDevice()) {
    if (origin == Origin::User)
      clobber(0, false);
    if (!call.callee || maySynchronize(*call.callee, call.facts))
      synchronize({.site = siteOf(call.site()), .isExact = false});
    if (origin == Origin::DeviceLibrary && call.facts.className.contains("atomic"))
      result.flags |= Scalar::Signal;
  } else if (origin == Origin::User) {
    runtime.streams.waitForAll();
    runtime.sawUnknownCode = true;
    runtime.graphs.clear();
    ++doubts_;
    forgetGlobals();
  } else if (origin != Origin::Standard && origin != Origin::System) {
    runtime.streams.waitForAll();
  }
  if (call.callee && call.callee->isOverloadedOperator() && !outputs.empty() &&
      call.callee->getReturnType()->isReferenceType())
    return std::get<0>(outputs.front());
  return unknownResult(call, result);
}

void Machine::forgetGlobals() {
  globalsUnknown_ = true;
  SmallVector<ObjectId> changed;
  for (const auto& [decl, id] : statics_)
    if (const auto* variable = dyn_cast<VarDecl>(decl);
        variable && !variable->isStaticLocal() && !memory[id].state.cells.empty())
      changed.push_back(id);
  llvm::sort(changed);
  for (const ObjectId id : changed)
    clobber(id, true);
}

} // namespace cudals::cuda::evaluator
