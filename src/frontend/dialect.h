#pragma once

namespace clang {
class FunctionDecl;
class Sema;
} // namespace clang

/// CUDA is parsed as C++ with these additions. Clang's own CUDA mode is another language than
/// nvcc's: it overloads on execution spaces, and sees each pass's code for a different target.
namespace cudals::frontend {

/// Makes `<<<…>>>`, specifiers on lambdas, `__noinline__` and nvcc's looser pragmas parse.
void addDialectTokens(clang::Sema& sema);

/// Makes the attributes that the prelude gives to `__device__` and its kin into annotations named
/// "cudals.device" and so on.
void addSpecifiers(clang::Sema& sema);

/// Whether those annotations make it a function that the host's compiler never sees.
bool isForDeviceOnly(const clang::FunctionDecl& function);
/// Whether they make it one for the device, with or without the host.
bool isForDevice(const clang::FunctionDecl& function);

/// Declares, as they are met, the hundreds of private intrinsics that the toolkit's wrappers under
/// `crt/` call and that only nvcc knows.
void addIntrinsics(clang::Sema& sema);

} // namespace cudals::frontend
