#include "header_templates.h"
#include "lists.h"
#include "meson_syntax.h"
#include "paths.h"
#include "python/interpreter.h"
#include "script_targets.h"

#include "cudals/project/file_kinds.h"
#include "cudals/text/strings.h"

#include <llvm/Support/SaveAndRestore.h>

namespace cudals::project {
namespace {

using llvm::StringRef;
using python::Call;
using python::Value;
using Kind = Value::Kind;

constexpr std::size_t kMaxTargets = 2000;
constexpr std::array<std::pair<Language, const char*>, 3> kLanguages{
    {{Language::Cuda, "cuda"}, {Language::Cxx, "cpp"}, {Language::C, "c"}}};

/// Meson's functions. A dependency is the list of the flags that it brings.
class MesonReader {
public:
  MesonReader(const std::string& path, const std::string& root, FileCache& files)
      : top_(parentOf(path)), script_{path},
        meson_(top_, root, files, std::bind_front(&MesonReader::call, this)) {}

  ScriptTargets read() && {
    for (const char* name : {"meson_options.txt", "meson.options", "meson.build"})
      runFile(joinPath(top_, name));
    // A file that no target lists still gets the project's own flags.
    script_.targets.emplace_back();
    for (ScriptTarget& target : script_.targets)
      for (const auto& [language, name] : kLanguages)
        target.flags[language].insert(target.flags[language].begin(), shared_[language].begin(),
                                      shared_[language].end());
    return std::move(script_);
  }

private:
  void runFile(const std::string& path) {
    if (isWithin(path, meson_.root) && read_.insert(path).second)
      if (const auto text = meson_.files.read(path, nullptr, kMaxScriptBytes))
        meson_.runScript(path, mesonAsPython(*text));
  }

  std::vector<std::string> textsOf(const Value& value) {
    std::vector<std::string> texts = value.texts();
    std::erase_if(texts, [&](const std::string& text) {
      return !meson_.spend(text.size() + sizeof(std::string)) || text == std::string(1, kUnknown);
    });
    return texts;
  }

  Value paths(const Value& names, const std::string& prefix = "") {
    python::Items items;
    for (const std::string& name : textsOf(names))
      items.push_back(Value::of(prefix + absolutePath(name, meson_.folder)));
    return meson_.list(std::move(items));
  }

  /// The flags that a target or a dependency takes from its folders and its dependencies.
  Value inherited(const Call& call) {
    return meson_.list(
        {paths(call("include_directories"), "-I"), call("dependencies"), call("compile_args")});
  }

  void readOptions(const Value& options, std::map<Language, std::vector<std::string>>& flags) {
    std::vector<std::string> settings = textsOf(options);
    if (options.is(Kind::Dict))
      for (const auto& [name, value] : *options.members)
        settings.push_back(name + "=" + value.asText());
    for (const StringRef setting : settings)
      for (const auto& [language, name] : kLanguages)
        if (const auto [key, value] = setting.split('='); key == std::string(name) + "_std")
          flags[language].push_back("-std=" + value.split(',').first.str());
  }

  void addTarget(const Call& call) {
    ScriptTarget target{
        textsOf(paths(meson_.list({meson_.list(call.positional), call("sources")}))),
        textsOf(inherited(call))};
    target.common.push_back("-I" + meson_.folder);
    for (const auto& [language, name] : kLanguages)
      target.flags[language] = textsOf(call(std::string(name) + "_args"));
    readOptions(call("override_options"), target.flags);
    if (script_.targets.size() < kMaxTargets)
      script_.targets.push_back(std::move(target));
  }

  void configureFile(const Call& call) {
    const Value values = call("configuration");
    const std::string output = call("output").asText();
    if (!values.is(Kind::Dict) || !isHeaderName(output))
      return;
    std::string text;
    if (const std::string input =
            absolutePath(llvm::join(textsOf(call("input")), ""), meson_.folder);
        input != meson_.folder && isWithin(input, meson_.root))
      text = meson_.files.read(input, nullptr, kMaxScriptBytes).value_or("");
    else
      for (const auto& [name, value] : *values.members)
        text += "#mesondefine " + name + "\n";
    const auto lookup = [&](StringRef name) { return std::optional(values.member(name).asText()); };
    if (meson_.spend(text.size()))
      meson_.spend((script_.generated["/__build__" + joinPath(meson_.folder, output)] =
                        fillTemplate(text, lookup, true))
                       .size());
  }

  std::optional<Value> callMethod(StringRef name, const Call& call) {
    const Value self = call(0);
    if (self.is(Kind::Dict) && name.starts_with("set")) {
      const std::string value = call(2).asText();
      if (meson_.isCertain())
        (*self.members)[call(1).asText()] =
            Value::of(name == "set_quoted" ? '"' + value + '"' : value);
      return Value::none();
    }
    if (name == "format") {
      std::string text = self.asText();
      for (std::size_t index = 1; index < call.positional.size(); ++index)
        if (const std::string value = call(index).asText();
            meson_.spend(text.size() * (value.size() + 1)))
          text::replaceAll(text, "@" + std::to_string(index - 1) + "@", value);
      return Value::of(std::move(text));
    }
    if (isListed(name, "to_string to_int") || (name == "found" && self.is(Kind::List)))
      return name == "found" ? Value::of(1) : self;
    if (isListed(name, "enabled disabled allowed") && self.is(Kind::Text))
      return Value::of(name == "allowed" ? self.text != "disabled" : self.text == name);
    if (name == "get_supported_arguments")
      return meson_.list(llvm::ArrayRef(call.positional).drop_front());
    return std::nullopt;
  }

  std::optional<Value> call(StringRef name, const Call& call) {
    const std::string first = call(0).asText();
    if (isListed(name, "executable library static_library shared_library both_libraries "
                       "shared_module .extension_module")) {
      addTarget(call);
    } else if (name.starts_with(".")) {
      return callMethod(name.drop_front(), call);
    } else if (name == "project") {
      version_ = call("version");
      readOptions(call("default_options"), shared_);
    } else if (name == "add_project_arguments" || name == "add_global_arguments") {
      const std::vector<std::string> named = textsOf(call("language"));
      Value added = meson_.list();
      for (const std::string& flag : textsOf(meson_.list(call.positional)))
        meson_.extend(*added.items, {Value::of(flag)});
      for (const auto& [language, spelled] : kLanguages)
        if (llvm::is_contained(named, spelled))
          llvm::append_range(shared_[language], added.texts());
    } else if (name == "subdir") {
      const llvm::SaveAndRestore inside(meson_.folder, absolutePath(first, meson_.folder));
      runFile(meson_.folder + "/meson.build");
    } else if (name == "option") {
      const bool isFeature = call("type").text == "feature";
      options_[first] = !isCudaSwitch(first) ? call("value")
                        : isFeature          ? Value::of("enabled")
                                             : Value::of(1);
    } else if (name == "configure_file") {
      configureFile(call);
    } else {
      return valueOf(name, call);
    }
    return Value();
  }

  std::optional<Value> valueOf(StringRef name, const Call& call) {
    if (name == "files" || name == "include_directories")
      return paths(meson_.list(call.positional));
    if (name == "declare_dependency")
      return inherited(call);
    if (name == "dependency" && isListed(call(0).text, "cuda threads openmp"))
      return meson_.list();
    if (name == "configuration_data")
      return meson_.dict(call(0).is(Kind::Dict) ? *call(0).members : python::Members());
    if (name == "get_option")
      return options_[call(0).text];
    if (name == "join_paths")
      return callStandard("os.path.join", call, meson_);
    if (name == "add_languages")
      return Value::of(1);
    if (name == "meson.project_version")
      return version_;
    if (name == "meson.current_source_dir" || name.ends_with("source_root"))
      return Value::of(name.ends_with("root") ? top_ : meson_.folder);
    if (name.ends_with("_machine.system"))
      return Value::of("linux");
    return std::nullopt;
  }

  std::string top_;
  ScriptTargets script_;
  python::Interpreter meson_;
  std::set<std::string> read_;
  std::map<std::string, Value> options_;
  std::map<Language, std::vector<std::string>> shared_;
  Value version_;
};

} // namespace

ScriptTargets readMesonScript(const std::string& path, const std::string& root, FileCache& files) {
  return MesonReader(path, root, files).read();
}

} // namespace cudals::project
