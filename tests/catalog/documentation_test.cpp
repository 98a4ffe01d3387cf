#include "cudals/catalog/documentation.h"

#include "helpers/catch.h"
#include "helpers/paths.h"

namespace cudals::catalog {
namespace {

std::string markdown(const std::string& comment) {
  return toMarkdown(parseComment(comment));
}

TEST_CASE("plain comments keep their words") {
  CHECK(markdown("// One\r\n// line.\r\n//\r\n// Two.") == "One line.\n\nTwo.");
  CHECK(markdown("/*********\n * Boxed *x*\n *********/") == "Boxed \\*x\\*");
  CHECK(markdown("///< After `a<b>`.") == "After `a<b>`.");
  CHECK(markdown("// Steps:\n// - one\n//   more\n// - two") == "Steps:\n\n- one more\n- two");
  CHECK(toPlainText(parseComment(R"(// C:\temp\a a@b.c vector<int> std::map "\n")")) ==
        R"(C:\temp\a a@b.c vector<int> std::map "\n")");
  CHECK(markdown("// Steps:\n// 1. one\n// 2. two") == "Steps:\n\n- one\n- two");
  CHECK(parseComment("/**/").empty());
}

TEST_CASE("Doxygen becomes sections") {
  const std::string comment = R"doc(/**
 * \ingroup SOME_GROUP
 * \brief Fills \p *out, see ::other().
 *
 * Fills \p *out, see ::other().
 * \internal hidden \endinternal
 * \code
 *   if (a)
 *     b();
 * \endcode
 * @param[out] out - The <b>place</b>
 *   to fill
 * \return
 * ::ok,
 * ::bad
 * \notefnerr
 * \sa ::this, \ref that(int, int) "that"
 * \deprecated Use \ref ::better(int, int) "better (C API)".
 */)doc";
  CHECK(markdown(comment) ==
        "**Deprecated.** Use better (C API).\n\nFills `*out`, see `other()`.\n\n"
        "```cpp\nif (a)\n  b();\n```\n\n**Parameters:**\n\n- `out`: The place to fill\n\n"
        "**Returns:** `ok`, `bad`");
  CHECK(markdown(R"(/// Use \sa ::f, or \link #E ONE \endlink.)") == "Use `f`, or `ONE`.");
  CHECK(markdown("/** Adds. @param a first @return sum */") ==
        "Adds.\n\n**Parameters:**\n\n- `a`: first\n\n**Returns:** sum");
  CHECK(markdown(R"(/// f(
/// \cuda_math_formula \pm \infty \end_cuda_math_formula
/// ) is \f$ \frac{1}{\sqrt{x}} \f$.)") == "f(±∞) is (1)/(√(x)).");
}

TEST_CASE("a comment cut anywhere still renders") {
  const std::string comment =
      R"(/** \param[in] a \p b(c \ref d "e" \f$\frac{ <tt>x</tt> ::y `z` \code{.c} @ \ */)";
  for (std::size_t length = 0; length <= comment.size(); ++length)
    CHECK(markdown(comment.substr(0, length)).find("\\param") == std::string::npos);
}

TEST_CASE("long details are cut between blocks") {
  const Documentation documentation =
      parseComment("// Short.\n//\n// Kept.\n//\n// These:\n// - a long item\n// @return It.");
  CHECK(toPlainText(documentation, 15) == "Short.\n\nKept.\n\nReturns: It.");
}

TEST_CASE("a toolkit's comments are paired with their names") {
  const testing::TemporaryFolder toolkit;
  toolkit.write("cuda_runtime_api.h", R"(extern "C" {
/** \defgroup MEMORY A banner
 * @{ */
int cudaBare(void);
/** \brief Takes. */
#if defined(__cplusplus)
extern __host__ __builtin__ __OLD__("x(") int CUDARTAPI cudaTake(void **p,
    int n __dv(0));
#endif
/** \brief Takes a float. */
int cudaTake(float f) { return inner(f); }
/** Colours. */
enum __device_builtin__ cudaColour {
  cudaRed = 0, /**< Red. */
  /** Green. */
  cudaGreen = (1 << 2),
  cudaBlue /**< Blue. */
};
/** A box. */
typedef struct cudaBox_st { char name[8]; /**< Its name. */ } cudaBox_v2;
typedef cudaBox_v2 cudaBox;
#define cudaFlag 0x01 /**< A flag. */
/** A callback. */
typedef void (CUDART_CB *cudaFn_t)(void *data);
})");
  toolkit.write("cuda.h", "#define cuTake cuTake_v2\n/** \\brief Drives. */\nint cuTake(int);");
  const std::vector<std::string> folders = {toolkit.path("absent"), toolkit.root()};
  const auto summary = [&](const char* name) {
    const auto found = findToolkitDocumentation(folders, name);
    return found ? found->documentation.summary : "none";
  };
  CHECK(summary("cudaBare") == "none");
  CHECK(toolkitNamesAround(folders, "cudaOther").front() == "cudaBare");
  CHECK(summary("cudaTake") == "Takes.");
  CHECK(findToolkitDocumentation(folders, "cudaTake")->declaration ==
        "__host__ int cudaTake(void **p, int n = 0)");
  CHECK(summary("cudaColour") + summary("cudaRed") + summary("cudaGreen") + summary("cudaBlue") ==
        "Colours.Red.Green.Blue.");
  CHECK(summary("cudaBox") + summary("cudaBox::name") == "A box.Its name.");
  CHECK(summary("cudaFlag") + summary("cudaFn_t") == "A flag.A callback.");
  CHECK(summary("cuTake") + summary("cuTake_v2_ptsz") == "Drives.Drives.");

  toolkit.write("cuda.h", "/** Changed. */ int cuTake(int);");
  CHECK(summary("cuTake") == "Changed.");
}

TEST_CASE("backquotes in prose never join its pieces into markup") {
  CHECK(proseToMarkdown("<``img src=x>") == "\\<img src=x>");
  CHECK(proseToMarkdown("&``lt; <````b>") == "\\&lt; \\<b>");
  CHECK(proseToMarkdown("<`a`b>") == "\\<`a`b>");
}

} // namespace
} // namespace cudals::catalog
