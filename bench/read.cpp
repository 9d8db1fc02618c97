#include "bench.hpp"
#include "core/error.hpp"
#include "core/stopwatch.hpp"

#include <fmt/os.h>

#include <cmath>
#include <sstream>

namespace bench {
namespace {

using namespace spargo;

/// Ours ends with a checked CSR matrix on the device. Its result is the sum of the values' magnitudes.
class OurReader final : public Contender {
 public:
  OurReader(Device device, std::string path)
      : Contender("spargo"), device_(std::move(device)), path_(std::move(path)) {}

  double time(int) override {
    const Device host("cpu");
    host.trim_memory();  // So that it pays for fresh pages, as SciPy does.
    const detail::Stopwatch watch;
    const SparseMatrix<double> A = read_matrix<double>(device_, path_);
    const double seconds = watch.seconds();
    total_ = 0;
    for (const double value : A.to_csr().values) total_ += std::abs(value);
    return seconds;
  }

  std::vector<double> result() override { return {total_}; }

 private:
  Device device_;
  std::string path_;
  double total_ = 0;
};

/// SciPy's ends with unsorted COO arrays. Starting Python is not timed.
class SciPyReader final : public Contender {
 public:
  explicit SciPyReader(std::string path) : Contender("SciPy mmread"), path_(std::move(path)) {}

  static bool is_installed() {
    constexpr const char* script =
        "import importlib.util as u; print(bool(u.find_spec('scipy') and "
        "u.find_spec('scipy.io._fast_matrix_market')))";
    try {
      return output_of({"python3", "-c", script}).starts_with("True");
    } catch (const Error&) {
      return false;
    }
  }

  double time(int) override {
    constexpr const char* script =
        "import sys, time, scipy.io\n"
        "start = time.perf_counter()\n"
        "matrix = scipy.io.mmread(sys.argv[1])\n"
        "print(time.perf_counter() - start, float(abs(matrix.data).sum()))";
    double seconds = 0;
    std::istringstream(output_of({"python3", "-W", "ignore", "-c", script, path_})) >> seconds >> total_;
    return seconds;
  }

  std::vector<double> result() override { return {total_}; }

 private:
  std::string path_;
  double total_ = 0;
};

/// The matrix must be symmetric, so that its rows can stand for its columns.
void write_file(const std::string& path, const Coo<double>& coo, std::int64_t rows, bool by_columns,
                bool one_triangle) {
  auto file = fmt::output_file(path);
  const std::int64_t entries = std::ssize(coo.values);
  file.print("%%MatrixMarket matrix coordinate real {}\n{} {} {}\n", one_triangle ? "symmetric" : "general",
             rows, rows, one_triangle ? (entries + rows) / 2 : entries);
  for (std::int64_t k = 0; k < entries; ++k) {
    const int major = coo.row_ids[k] + 1, minor = coo.column_ids[k] + 1;
    if (!one_triangle || minor >= major)
      file.print("{} {} {}\n", by_columns ? minor : major, by_columns ? major : minor, coo.values[k]);
  }
}

}  // namespace

void read_suite(Session& session) {
  struct File {
    const char *name, *source;
    bool by_columns, one_triangle;
  };
  const bool has_scipy = session.with_peers && SciPyReader::is_installed();
  if (session.with_peers && !has_scipy) session.missing.insert("SciPy 1.12 or later");
  for (const File& file : {File{"by-rows", "gallery:star7:96", false, false},
                           File{"by-columns", "gallery:star7:96", true, false},
                           File{"symmetric", "gallery:star7:114", true, true}}) {
    const TemporaryFolder folder;
    const std::string path = folder / "matrix.mtx";
    double total = 0;
    {
      const SparseMatrix<double> A = read_matrix<double>(Device("cpu"), file.source);
      const Coo<double> coo = A.to_coo();
      write_file(path, coo, A.rows(), file.by_columns, file.one_triangle);
      for (const double value : coo.values) total += std::abs(value);
    }
    Contenders contenders;
    contenders.push_back(std::make_unique<OurReader>(session.device, path));
    if (has_scipy) contenders.push_back(std::make_unique<SciPyReader>(path));
    Result result = contest(
        session, {file.name, "large"}, contenders,
        [&](const auto& sum) { return relative_difference(sum, {total}); }, 1e-9);
    result.extras = {{"megabytes", static_cast<double>(std::filesystem::file_size(path)) / 1e6}};
    session.report(result);
  }
}

}  // namespace bench
