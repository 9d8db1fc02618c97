#pragma once

#include "mpi/ranks.hpp"

namespace spargo::test {

/// Solves, and holds the answer against the serial product.
template <class T = double>
Report checked_solve(const mpi::Partition& rows, const Triplets& matrix, const Options& options,
                     Mode mode = Mode::plain) {
  const Values b = seeded(matrix.rows, detail::is_complex_v<T>);
  Vector<T> x;
  Report report = Solver<T>(spread<T>(rows, rows, matrix), options).solve(spread<T>(rows, b), x, mode);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LT(matrix.relative_residual(b, whole(x), mode), epsilon<T> < 1e-10 ? 1.01e-8 : 2e-5) << report;
  EXPECT_TRUE(is_common(testing::PrintToString(std::tuple(report.method, report.precond, report.iterations,
                                                          report.residual, report.attempts.back().note))));
  return report;
}

inline Report serial_report(const Triplets& matrix, const Options& options) {
  const Device cpu("cpu");
  Vector<double> x;
  return Solver<double>(matrix.on<double>(cpu), options)
      .solve({cpu, narrowed<double>(seeded(matrix.rows))}, x);
}

inline bool is_last() { return own_rank() == rank_count() - 1; }

/// The message, which must be the same on all ranks; empty where nothing is thrown.
template <class Thrown = Error>
std::string common_error(const std::function<void()>& work) {
  std::string message;
  try {
    work();
  } catch (const Thrown& error) {
    message = error.what();
  }
  EXPECT_TRUE(is_common(message)) << message;
  return message;
}

inline void expect_everywhere(const std::function<void()>& work, const std::string& part) {
  const std::string message = common_error(work);
  EXPECT_NE(message.find(part), std::string::npos) << message;
}

}  // namespace spargo::test
