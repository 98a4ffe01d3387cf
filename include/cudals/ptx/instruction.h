#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

/// PTX as text: its decoder, its catalog, and what an editor shows of it. All that is decoded
/// refers to the text, so each `StringRef` is also a place in it.
namespace cudals::ptx {

/// Stands for each byte of text that cannot be read, such as what a macro puts into an `asm`.
inline constexpr char kHole = '\x1A';

struct Operand {
  enum class Kind {
    Name,
    Integer,
    Float,
    /// In brackets. Its parts are what commas separate there.
    Address,
    /// In braces.
    Vector,
    /// Two results, as in `d|p`.
    Pair,
    Expression,
  };
  Kind kind = Kind::Expression;
  llvm::StringRef text;
  std::vector<Operand> parts;
};

/// What it does follows from its opcode and its modifiers as whole words, never from a part of the
/// text: `ld.shared` holds `red.`, and `membar` holds `bar`.
struct Instruction {
  /// `ld.shared.f32`: `ld`, and then `shared` and `f32`.
  llvm::StringRef mnemonic;
  llvm::StringRef opcode;
  llvm::SmallVector<llvm::StringRef, 4> modifiers;
  std::vector<Operand> operands;
  /// The name after `@` or `@!`.
  llvm::StringRef guard;
  bool isGuardNegated = false;
  /// From its opcode to its last operand.
  llvm::StringRef text;
  /// The place in `Module::scopes` of the braces around it.
  int scope = 0;
  bool hasSemicolon = false;
  /// Whether its operands were told apart without a fault.
  bool isWellFormed = true;
  bool hasHole = false;

  bool isPredicated() const { return !guard.empty(); }
  /// `shared` also stands for `shared::cta`.
  bool has(llvm::StringRef modifier) const;
  /// The operands in brackets, without those.
  llvm::SmallVector<llvm::StringRef, 2> addresses() const;
  /// The addresses through which it may write.
  llvm::SmallVector<llvm::StringRef, 2> writtenAddresses() const;
  /// Whether its result may show what another thread has just done.
  bool observesOthers() const;
  /// Whether it may make threads of several warps wait for each other, or tell them to go on.
  bool isBarrier() const;
  /// For a barrier: whether the thread goes on without waiting for the others.
  bool onlyArrives() const { return has("arrive") || has("arrive_drop"); }
  /// Whether it orders the thread's other accesses, and whether it writes what others may wait for.
  bool fences() const;
  bool signals() const;
  bool isWarpBarrier() const { return opcode == "bar" && has("warp"); }
  /// One that is `.aligned`, such as `mma`, takes the whole warp in step, as its barrier does.
  bool isWarpCollective() const;
  bool endsThread() const { return opcode == "exit" || opcode == "trap"; }
};

/// The instructions of `readModule`.
std::vector<Instruction> decode(llvm::StringRef text);

/// The `n` of an operand or address that starts with `%n`.
std::optional<unsigned> operandNumber(llvm::StringRef operand);

} // namespace cudals::ptx
