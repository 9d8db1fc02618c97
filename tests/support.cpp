#include "support.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

namespace spargo::test {

namespace {
bool abridged = false;
}

bool is_abridged() { return abridged; }

void set_abridged_for(std::string_view device) {
  abridged = device.starts_with("opencl") && std::getenv("SPARGO_QUICK_TESTS") != nullptr;
}

void OnDevice::TearDown() { set_abridged_for(""); }

void OnDevice::SetUp() {
  set_abridged_for(GetParam());
  // Kept open from test to test, with their kernels. That they outlive main is part of what is tested.
  static std::map<std::string, Device> open;
  try {
    device_ = open.try_emplace(GetParam(), GetParam()).first->second;
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
}

Values random_values(std::size_t count, bool complex, std::mt19937& random) {
  const auto draw = [&] { return static_cast<double>(random() >> 16) / 32768 - 1; };
  Values values(count);
  for (Complex& value : values) value = {draw(), complex ? draw() : 0};
  return values;
}

testing::AssertionResult near(const Values& found, const Values& wanted, double tolerance) {
  if (found.size() != wanted.size())
    return testing::AssertionFailure() << found.size() << " values instead of " << wanted.size();
  double largest = 0;
  for (const Complex& value : wanted) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < found.size(); ++i)
    if (!(std::abs(found[i] - wanted[i]) <= tolerance * largest))
      return testing::AssertionFailure() << "at " << i << ": " << found[i] << " is off " << wanted[i]
                                         << " by " << std::abs(found[i] - wanted[i]);
  return testing::AssertionSuccess();
}

testing::AssertionResult refuses(const std::function<void()>& action, const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string& part : parts)
      if (std::string(error.what()).find(part) == std::string::npos)
        return testing::AssertionFailure() << "'" << part << "' is not in: " << error.what();
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Triplets Triplets::from_dense(const std::vector<Values>& dense) {
  Triplets matrix{static_cast<int>(dense.size()), static_cast<int>(dense[0].size())};
  for (int i = 0; i < matrix.rows; ++i)
    for (int j = 0; j < matrix.cols; ++j)
      if (dense[i][j] != 0.0) matrix.add(i, j, dense[i][j]);
  return matrix;
}

void Triplets::add(int i, int j, Complex entry) {
  row.push_back(i);
  column.push_back(j);
  value.push_back(entry);
}

Values Triplets::times(const Values& x, Mode mode) const {
  Values y(mode == Mode::plain ? rows : cols);
  for (std::size_t k = 0; k < value.size(); ++k) {
    if (mode == Mode::plain) y[row[k]] += value[k] * x[column[k]];
    if (mode != Mode::plain)
      y[column[k]] += (mode == Mode::adjoint ? std::conj(value[k]) : value[k]) * x[row[k]];
  }
  return y;
}

double Triplets::relative_residual(const Values& b, const Values& x, Mode mode) const {
  const Values product = times(x, mode);
  double above = 0, below = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    above += std::norm(b[i] - product[i]);
    below += std::norm(b[i]);
  }
  return std::sqrt(above / below);
}

Triplets random_system(int rows, bool complex, bool hermitian, std::mt19937& random) {
  Triplets matrix{rows, rows};
  std::vector<double> diagonal(rows, 0.25);
  for (const Complex& entry : random_values(3 * static_cast<std::size_t>(rows), complex, random)) {
    const int i = static_cast<int>(random() % rows), j = static_cast<int>(random() % rows);
    if (i == j) continue;
    matrix.add(i, j, entry);
    if (hermitian) matrix.add(j, i, std::conj(entry));
    for (const int k : {i, j}) diagonal[k] += std::abs(entry.real()) + std::abs(entry.imag());
  }
  for (int i = 0; i < rows; ++i) matrix.add(i, i, {diagonal[i], complex && !hermitian ? 0.5 : 0});
  return matrix;
}

Triplets generated(const std::string& name) {
  const Coo<double> coo = read_matrix<double>(Device("cpu"), "gallery:" + name).to_coo();
  const int rows = coo.row_ids.back() + 1;
  return {rows, rows, coo.row_ids, coo.column_ids, widened(coo.values)};
}

Values seeded(std::size_t count, bool complex, int seed) {
  std::mt19937 random(seed);
  return random_values(count, complex, random);
}

Complex inner(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Complex(), std::plus(),
                            [](Complex x, Complex y) { return std::conj(x) * y; });
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "spargo-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::string Folder::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path(name), std::ios::binary).rdbuf();
  return content.str();
}

std::size_t Folder::file_count() const {
  return std::distance(std::filesystem::directory_iterator(path_), {});
}

Finished shell(const Folder& folder, const std::string& line) {
  const Folder outputs;
  const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::string whole =
      "cd '" + folder.path() + "' && unset GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX && export PATH='" + programs +
      "':\"$PATH\" && (" + line + ") >'" + outputs.path("out") + "' 2>'" + outputs.path("err") + "'";
  const int status = std::system(whole.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, outputs.read("out"), outputs.read("err")};
}

}  // namespace spargo::test
