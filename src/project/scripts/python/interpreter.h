#pragma once

#include "scripts/script_flags.h"
#include "syntax.h"

#include <llvm/ADT/ArrayRef.h>

#include <deque>
#include <functional>
#include <set>

/// Works out the values in a build script, without running it or anything that it names.
///
/// What comes from a library, the machine or a class is unknown. Both arms of an unknown condition
/// are read as *uncertain*: they may define what is not defined yet, and add flags that only make
/// more code valid, but they change nothing else.
namespace cudals::project::python {

struct Value;
using Items = std::vector<Value>;
using Members = std::map<std::string, Value, std::less<>>;

struct Value {
  /// A truth value is a number, a tuple or a set a list, and a path a text. A `Name` is something
  /// of a library, such as "os.path.join".
  enum class Kind { Unknown, None, Number, Text, List, Dict, Module, Function, Name };
  Kind kind = Kind::Unknown;
  std::int64_t number = 0;
  std::string text;
  /// Both belong to the interpreter. A function's members are the variables around it.
  Items* items = nullptr;
  Members* members = nullptr;
  Node definition;

  static Value none() { return {Kind::None}; }
  static Value of(std::int64_t number) { return {Kind::Number, number}; }
  static Value of(std::string text);
  bool is(Kind other) const { return kind == other; }
  /// Nothing if it is not known.
  std::optional<bool> truth() const;
  /// As `str` gives it, with `kUnknown` for what is neither a text nor a number.
  std::string asText() const;
  /// The texts in it, through nested lists.
  std::vector<std::string> texts() const;
  /// Unknown if it has no such member.
  Value member(llvm::StringRef name) const;
};

struct Call {
  Items positional;
  Members named;
  /// The argument at `index` or of `name`; unknown if there is none.
  Value operator()(std::size_t index, llvm::StringRef name = "") const;
  Value operator()(llvm::StringRef name) const { return (*this)(SIZE_MAX, name); }
};

class Interpreter {
public:
  /// Gives the result of a call of a library's function `name`, or nothing to leave it to the
  /// standard ones. A method is named ".method", and gets its object first.
  using Library = std::function<std::optional<Value>(llvm::StringRef name, const Call&)>;

  /// Relative paths start at `folder`. Nothing outside `root` is read.
  Interpreter(std::string folder, std::string root, FileCache& files, Library library);

  /// Reads `text` as the file `path`, among the main script's variables.
  void runScript(const std::string& path, std::string text);
  /// Reads the functions and methods that nothing has called, if their text has one of `words`.
  void runUncalled(llvm::ArrayRef<llvm::StringRef> words);

  Value list(Items items = {});
  Value dict(Members members = {});
  bool isCertain() const { return uncertainty_ == 0; }
  /// Appends what may be appended here.
  void extend(Items& list, Items added);
  /// Takes from the budget, which counts nodes and bytes. False once that is gone.
  bool spend(std::size_t cost);

  std::string folder;
  const std::string root;
  FileCache& files;

private:
  enum class Flow { Next, Break, Continue, Return };
  struct Frame {
    Members* locals = nullptr;
    Members* outer = nullptr;
    Value result = Value::none();
    bool mayHaveReturned = false;
  };

  Flow run(Node statement);
  Flow runIf(Node statement);
  Flow runFor(Node statement);
  void runUncertainly(Node block);
  void runImport(Node statement);
  void define(Node definition);
  Value importModule(llvm::StringRef name);
  void assign(Node target, const Value& value);
  Value callFunction(const Value& function, const Call& call);

  Value evaluate(Node expression);
  std::optional<bool> truthOf(Node condition);
  Value evaluateLogic(Node expression);
  Value evaluateName(llvm::StringRef name);
  Value evaluateString(Node string);
  Value evaluateDisplay(Node display);
  Value evaluateCall(Node call);
  void comprehend(Node body, llvm::ArrayRef<Node> clauses, Items& results);

  Library library_;
  std::deque<Tree> trees_;
  std::deque<Items> lists_;
  std::deque<Members> scopes_;
  std::map<std::string, Value> modules_;
  /// Every function that was defined, and whether it has been called, by where its text starts.
  std::vector<Value> functions_;
  std::set<const char*> called_;
  Frame frame_;
  int uncertainty_ = 0;
  int nesting_ = 0;
  std::size_t spent_ = 0;
};

/// Python's operators, built-in functions and methods, and the few modules that build scripts use.
Value applyOperator(const Value& left, llvm::StringRef symbol, const Value& right, Interpreter&);
Value attributeOf(const Value& object, llvm::StringRef name, Interpreter&);
Value callStandard(llvm::StringRef name, const Call& call, Interpreter&);

} // namespace cudals::project::python
