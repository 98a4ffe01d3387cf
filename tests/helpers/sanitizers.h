#pragma once

namespace cudals::testing {

/// Whether the tests, and so the binary, are built with ASan or TSan.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

/// What to multiply a bound on time by. A sanitized build is also unoptimised.
inline constexpr int kSlowdown = kIsSanitized ? 30 : 1;

/// How deep a test may nest code, whose walks make several calls for each level. ASan's frames fill
/// a worker's stack before 200,000 levels, and TSan reports a SEGV when its own copy of the stack
/// fills, past some 300,000 calls.
inline constexpr int kDeepestCode = kIsSanitized ? 5'000 : 200'000;

} // namespace cudals::testing
