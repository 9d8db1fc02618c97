#pragma once

// C++17, since some peers' headers are no newer.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bench {

enum class Job {
  product,
  columns,          ///< The vector holds 8 columns, one after the other.
  columns_by_rows,  ///< The same, row by row.
  square,           ///< A × A. The result is the square times the vector, and then its number of entries.
  square_again,     ///< The same, with the symbolic step done before.
  multigrid,        ///< Set-up, and a solve to 1e-8 with CG.
  lower_solve,      ///< The matrix is a lower triangle, and the vector is b.
  lower_analysis,   ///< What comes before that solve. The result is still the solve's.
  ic_cg,            ///< Set-up, and a solve to 1e-8.
  ilu_bicgstab,
};

inline constexpr int many_columns = 8;

/// A square CSR matrix and a vector on the host, and what to do with them.
struct Task {
  int rows;
  const std::vector<std::int64_t>& offsets;
  const std::vector<std::int32_t>& columns;
  const std::vector<double>& values;
  const std::vector<double>& vector;
  /// 0 for the product with the vector. Otherwise that many Jacobi-CG iterations from zero, with it as b.
  int iterations;
  Job job = Job::product;

  bool squares() const { return job == Job::square || job == Job::square_again; }
  bool has_triangles() const { return job >= Job::lower_solve; }
  std::vector<int> narrow_offsets() const { return {offsets.begin(), offsets.end()}; }
};

/// What a square's `result` is, from its CSR arrays.
std::vector<double> digest_of_square(const Task& task, const std::vector<std::int64_t>& offsets,
                                     const std::vector<std::int32_t>& columns,
                                     const std::vector<double>& values);

/// One way of doing a task. It is set up when it is made.
class Contender {
 public:
  explicit Contender(std::string name) : name_(std::move(name)) {}
  virtual ~Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;

  const std::string& name() const { return name_; }
  /// The seconds that one of `repeats` runs takes, back to back and waited for.
  virtual double time(int repeats);
  virtual std::vector<double> result() = 0;

 protected:
  // What `time` calls, unless it is overridden.
  virtual void run() {}
  virtual void wait() {}

 private:
  std::string name_;
};

using Contenders = std::vector<std::unique_ptr<Contender>>;

void add_eigen(const Task& task, Contenders& contenders);
void add_viennacl(const Task& task, Contenders& contenders);
void add_petsc(const Task& task, Contenders& contenders);
void add_cusparse(const Task& task, int device, Contenders& contenders);
void add_cusparse_triangular(const Task& task, int device, Contenders& contenders);
// For many columns, and squares.
void add_cusparse_matrix_products(const Task& task, int device, Contenders& contenders);

}  // namespace bench
