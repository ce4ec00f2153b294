// heed gradcheck: every derivative in the library against central differences.
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "nn/gradient_checks.hpp"

namespace heed::cli {
namespace {

std::vector<nn::GradientCheck> checks_named(const std::string& part) {
  std::vector<nn::GradientCheck> found = nn::gradient_checks();
  std::erase_if(found,
                [&](const auto& check) { return check.name.find(part) == std::string::npos; });
  if (found.empty()) {
    throw UsageError(fmt::format("--only: no check has '{}' in its name", part));
  }
  return found;
}

}  // namespace

int gradcheck_command(CommandLine& line) {
  GradcheckOptions options;
  std::string only;
  line.description = fmt::format(
      "For each operation and module, compares every entry of the Jacobian from backward() with\n"
      "(f(x + h) - f(x - h)) / 2h, in float64. An entry passes if they differ by at most\n"
      "{} + {} times its size. The table shows the error of the entry nearest that limit.",
      options.atol, options.rtol);
  line.flags = {
      {"--only", &only, "Run the checks whose names hold this text"},
      {"--step",
       &options.step,
       "h. Too large a step feels the curve; too small, the rounding",
       {.least = 1e-15, .most = 0.1}},
  };
  line.threads = true;
  line.examples = {"heed gradcheck", "heed gradcheck --only softmax --step 1e-12"};
  line.parse();

  const std::vector<nn::GradientCheck> checks = checks_named(only);
  print_line(fmt::format("{:36}{:>8}{:>13}", "operation or module", "entries", "worst error"));
  int failures = 0;
  for (const nn::GradientCheck& check : checks) {
    const GradcheckResult result = check.run(options);
    print_line(fmt::format("{:36}{:>8}{:>13.1e}  {}", check.name, result.entries, result.error,
                           result.passed ? "ok" : to_string(result)));
    flush_output();
    if (!result.passed) ++failures;
  }
  print_line(fmt::format("\n{} of {} checks passed", std::ssize(checks) - failures, checks.size()));
  return failures == 0 ? exit_done : exit_failed;
}

}  // namespace heed::cli
