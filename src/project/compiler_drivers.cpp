#include "compiler_drivers.h"

#include "lists.h"
#include "paths.h"

#include "cudals/project/file_kinds.h"

#include <llvm/ADT/StringExtras.h>

namespace cudals::project {
namespace {

using llvm::StringRef;
using Words = llvm::ArrayRef<std::string>;

/// Whether a compiler of another name, such as a wrapper script, is given nvcc's flags.
bool hasNvccFlags(Words words) {
  return llvm::any_of(words, [](StringRef word) {
    if (!word.starts_with("-"))
      return false;
    word = word.ltrim('-');
    return word.starts_with("gencode") || word.starts_with("generate-code") ||
           word.starts_with("arch=sm_") || word.starts_with("arch=compute_") ||
           word.starts_with("gpu-architecture") || word.starts_with("Xcompiler") ||
           word.starts_with("forward-unknown") || word.starts_with("expt-") ||
           word == "extended-lambda";
  });
}

/// nvcc's own flags, from the macros that it gives the preprocessor. A tool that traces a build may
/// record that step, and not nvcc.
std::vector<std::string> undoPreprocessorRun(const std::string& compiler, Words words) {
  std::vector<std::string> flags{"-ccbin", compiler, "-x", "cu"};
  std::vector<StringRef> numbers;
  StringRef current;
  std::string suffix;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const StringRef word = words[index];
    const auto [macro, value] = word.split('=');
    const bool hasNext = index + 1 < words.size();
    if (word == "-x" || (word == "-include" && hasNext && words[index + 1] == "cuda_runtime.h"))
      ++index;
    else if (macro == "-D__CUDA_ARCH_LIST__")
      llvm::append_range(numbers, llvm::split(value, ','));
    else if (macro == "-D__CUDA_ARCH__")
      numbers.push_back(current = value);
    else if (macro.starts_with("-D__CUDA_ARCH_FEAT_") || macro == "-D__CUDA_ARCH_SPECIFIC__")
      suffix = "a";
    else if (macro == "-D__CUDA_ARCH_FAMILY_SPECIFIC__")
      suffix = suffix.empty() ? "f" : suffix;
    else if (macro == "-D__CUDACC_EXTENDED_LAMBDA__")
      flags.emplace_back("--extended-lambda");
    else if (macro == "-D__CUDACC_RELAXED_CONSTEXPR__")
      flags.emplace_back("--expt-relaxed-constexpr");
    else if (macro == "-D__CUDACC_RDC__")
      flags.emplace_back("-rdc=true");
    else if (macro == "-D__CUDACC_DEBUG__")
      flags.emplace_back("-G");
    else if (word.starts_with("-D") && word.contains(','))
      flags.push_back(llvm::join(llvm::split(word, ','), "\\,"));
    else if (!macro.starts_with("-D__CUDACC") && !macro.starts_with("-D__NVCC") &&
             !macro.starts_with("-D__CUDA_API_VER") && macro != "-DCUDA_DOUBLE_MATH_FUNCTIONS")
      flags.push_back(word.str());
  }
  for (const StringRef number : numbers)
    flags.push_back("-gencode=arch=compute_" + number.drop_back(number.empty() ? 0 : 1).str() +
                    (number == current ? suffix : ""));
  return flags;
}

/// The flags of NVIDIA's HPC compiler that matter here, as Clang spells them.
std::vector<std::string> translateNvcxxFlags(Words words) {
  // It relocates device code unless told otherwise.
  std::vector<std::string> flags{"-fgpu-rdc"};
  bool namesGpu = false;
  for (StringRef word : words) {
    if (word.consume_front("-gpu=")) {
      for (StringRef item : llvm::split(word, ',')) {
        if (item == "nordc")
          flags.emplace_back("-fno-gpu-rdc");
        if ((item.consume_front("cc") || item.consume_front("sm_")) &&
            catalog::Architecture::parse(item)) {
          flags.push_back("--offload-arch=sm_" + item.str());
          namesGpu = true;
        }
      }
    } else if (word.starts_with("--c++")) {
      flags.push_back("-std=" + word.drop_front(2).str());
    } else if (word == "-mp" || word.starts_with("-mp=")) {
      flags.emplace_back("-fopenmp");
    } else if (word != "-cuda") {
      flags.push_back(word.str());
    }
  }
  if (!namesGpu)
    flags.emplace_back("--offload-arch=native");
  return flags;
}

/// On NVIDIA's GPUs, hipcc is a script around nvcc.
std::vector<std::string> translateHipccFlags(const std::string& compiler, Words words) {
  std::vector<std::string> flags{"-D__HIP_PLATFORM_NVIDIA__"};
  if (compiler.starts_with('/'))
    flags.insert(flags.end(), {"-isystem", joinPath(parentOf(parentOf(compiler)), "include")});
  for (std::size_t index = 0; index < words.size(); ++index)
    if (words[index] == "-x" && index + 1 < words.size() && words[index + 1] == "hip")
      ++index;
    else
      flags.push_back(words[index]);
  return flags;
}

bool namesNvidiaPlatform(Words words) {
  return hasNvccFlags(words) || llvm::any_of(words, [](StringRef word) {
           return word.starts_with("-D__HIP_PLATFORM_NV") || word.starts_with("--offload-arch=sm_");
         });
}

} // namespace

DriverCall identifyDriver(const std::string& compiler, Words words, const std::string& file) {
  const StringRef name = nameOf(compiler);
  const bool isCudaFile = sourceLanguage(file) == Language::Cuda;
  if (llvm::is_contained(words, "-E") && llvm::is_contained(words, "-D__CUDACC__") &&
      llvm::is_contained(words, "-D__NVCC__"))
    return {Dialect::Nvcc, CudaCompiler::Nvcc, undoPreprocessorRun(compiler, words)};
  if (isListed(name, "nvc++ pgc++")) {
    const bool isCuda = isCudaFile || llvm::any_of(words, [](StringRef word) {
                          return isListed(word, "-cuda -Mcuda -stdpar -stdpar=gpu");
                        });
    return {Dialect::Clang, CudaCompiler::Nvcxx, translateNvcxxFlags(words), isCuda};
  }
  if (name.starts_with("hipcc") && namesNvidiaPlatform(words))
    return {Dialect::Nvcc, CudaCompiler::Nvcc, translateHipccFlags(compiler, words), true};
  // A wrapper that takes the place of the C++ compiler exists to make CUDA of C++ files.
  if (name.starts_with("nvcc") || hasNvccFlags(words))
    return {Dialect::Nvcc, CudaCompiler::Nvcc, words.vec(),
            name.contains("wrapper") || name.contains("++") || name.ends_with("cxx") ||
                name == "CC"};
  if (name.contains("clang"))
    return {Dialect::Clang, CudaCompiler::Clang, words.vec()};
  return {isCudaFile ? Dialect::Nvcc : Dialect::Clang, CudaCompiler::Nvcc, words.vec()};
}

} // namespace cudals::project
