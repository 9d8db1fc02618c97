#pragma once

#include <spargo/spargo.hpp>

#include "vector_task.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <set>

namespace bench {

struct Case {
  std::string source;  ///< A file, or gallery:NAME:N.
  std::string set;

  std::string name() const;
};

struct Timing {
  std::string name;
  double seconds, operations;
};

struct Result {
  std::string name, set;
  double seconds = 0;
  double error = 0;  ///< Ours, against the reference.
  std::vector<std::pair<std::string, double>> peers = {};
  std::vector<std::pair<std::string, double>> extras = {};
  std::vector<Timing> table = {};  ///< Every contender, where a suite counts operations.
};

struct Session {
  spargo::Device device;
  bool gpu = false;
  int rounds = 15;
  bool with_peers = true;
  std::vector<std::string> sets = {};  ///< Empty for all.
  std::vector<Case> cases = {};
  std::set<std::string> missing = {};  ///< Peers that could not take part.
  std::function<void(const Result&)> report = nullptr;

  bool runs(const std::string& set) const {
    return sets.empty() || std::count(sets.begin(), sets.end(), set) > 0;
  }
};

void spmv_suite(Session& session);
void vector_suite(Session& session);
void cg_suite(Session& session);
/// The same iterations on MPI ranks.
void mpi_suite(Session& session);
void trsv_suite(Session& session);
void ilu_suite(Session& session);
void amg_suite(Session& session);
void dual_suite(Session& session);
void read_suite(Session& session);
void time_derivatives(Session& session, const Case& which);

/// The peers for the session's device.
void add_peers(Session& session, const Task& task, Contenders& contenders);
void add_peers(Session& session, const VectorTask& task, Contenders& contenders);
std::unique_ptr<Contender> ours(const spargo::Device& device, const VectorTask& task,
                                const std::string& name);
std::unique_ptr<Contender> ours(const spargo::Device& device, const Task& task, const std::string& name);
std::unique_ptr<Contender> our_triangular(const spargo::Device& device, const Task& task,
                                          const std::string& name);
std::unique_ptr<Contender> ours_on_ranks(const Task& task);
/// That, then spargo on as many threads, and PETSc.
Contenders contenders_on_ranks(Session& session, const Task& task);
/// The same matrix on a pattern of its own, for which nothing has been worked out yet.
spargo::SparseMatrix<double> fresh_copy(const spargo::SparseMatrix<double>& matrix);
spargo::SparseMatrix<double> matrix_of(const spargo::Device& device, const Task& task);

/// Times the contenders in turn, ours first, and gives the medians. Throws where any result's error is over
/// the tolerance.
Result contest(const Session& session, const Case& which, const Contenders& contenders,
               const std::function<double(const std::vector<double>&)>& error_of, double tolerance);

double median(std::vector<double> values);
/// Bytes read and written each second by y = x on the device.
double copy_bandwidth(const spargo::Device& device);
/// The matrix bytes that a product reads.
double bytes_read(const spargo::SparseMatrix<double>& matrix);

/// A command's standard output. Throws where it fails.
std::string output_of(const std::vector<std::string>& command);

/// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  std::string operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Plain loops on the host, which every timed result is held against.
std::vector<double> random_vector(std::int64_t size, int seed = 1);
std::vector<double> reference_product(const Task& task, const std::vector<double>& x);
std::vector<double> reference_result(const Task& task);
std::vector<double> reference_result(const VectorTask& task);
std::vector<double> reference_cg(const Task& task);
void reference_lower_solve(const Task& task, std::vector<double>& x);
double reference_dot(const std::vector<double>& a, const std::vector<double>& b);
double relative_difference(const std::vector<double>& found, const std::vector<double>& wanted);

}  // namespace bench
