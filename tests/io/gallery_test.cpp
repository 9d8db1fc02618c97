#include "io/formats.hpp"
#include "support.hpp"

namespace spargo::test {
namespace {

SparseMatrix<double> gallery(const std::string& name) {
  return read_matrix<double>(Device("cpu"), "gallery:" + name);
}

TEST(Gallery, ShapesAndSymmetry) {
  struct Expected {
    const char* name;
    int rows, entries;
  };
  for (const Expected& expected : {Expected{"star5:4", 16, 64},
                                   {"star7:4", 64, 352},
                                   {"box27:4", 64, 1000},
                                   {"block3:4", 192, 9000},
                                   {"poisson2d:4", 16, 64},
                                   {"poisson3d:4", 64, 352},
                                   {"jump3d:4", 64, 352},
                                   {"aniso2d:4", 16, 64},
                                   {"convdiff3d:4", 64, 352},
                                   {"elasticity3d:4", 192, 9000}}) {
    const SparseMatrix<double> A = gallery(expected.name);
    EXPECT_EQ(std::pair(A.rows(), A.entries()),
              (std::pair<std::int64_t, std::int64_t>(expected.rows, expected.entries)));
    EXPECT_EQ(A.is_symmetric(), expected.name[0] != 'c') << expected.name;
    Vector<double> x;
    EXPECT_TRUE(Solver<double>(A).solve(Vector<double>(A.device(), A.rows(), 1.0), x).converged())
        << expected.name;
  }
  EXPECT_EQ(dense_of(gallery("poisson2d:2")),
            (Values{4, -1, -1, 0, -1, 4, 0, -1, -1, 0, 4, -1, 0, -1, -1, 4}));
  EXPECT_EQ(dense_of(gallery("aniso2d:2"))[1], -1000.0);
}

TEST(Gallery, RandomRowsAddUpToAThousandth) {
  for (const char* name : {"star7:6", "block3:3", "cloud:20", "rmat:12"}) {
    const SparseMatrix<double> A = gallery(name);
    EXPECT_TRUE(A.is_symmetric());
    EXPECT_TRUE(near(widened(Vector<double>(A * Vector<double>(A.device(), A.rows(), 1.0))),
                     Values(A.rows(), 0.001), 1e-8));
    if (name[0] != 'c' && name[0] != 'r') continue;
    EXPECT_NEAR(static_cast<double>(A.entries()) / static_cast<double>(A.rows()), 14, 2.5) << name;
  }
}

TEST(Gallery, ElasticityFeelsARigidRotationOnlyAtTheClamp) {
  const detail::Problem problem = detail::load_problem("gallery:elasticity3d:4", {});
  const Values place = to_complex_host(problem.coordinates.values);
  std::vector<double> rotation;
  for (int node = 0; node < 64; ++node)
    rotation.insert(rotation.end(), {-place[64 + node].real(), place[node].real(), 1});
  const SparseMatrix<double> A = gallery("elasticity3d:4");
  const std::vector<double> force = Vector<double>(A * Vector<double>(A.device(), rotation)).to_host();
  for (int k = 0; k < 192; k += 3) {
    const double size = std::hypot(force[k], force[k + 1], force[k + 2]);
    EXPECT_EQ(size > 1e-12, place[k / 3] == 1.0) << k;
  }
}

TEST(Gallery, BadNamesAndSizesAreRefused) {
  EXPECT_TRUE(refuses([] { gallery("laplace:4"); }, {"laplace", "poisson3d"}));
  for (const char* name : {"star7", "star7:0", "star7:x"})
    EXPECT_TRUE(refuses([&] { gallery(name); }, {"size"}));
  for (const char* name : {"star7:100000", "rmat:64"})
    EXPECT_TRUE(refuses([&] { gallery(name); }, {"limit"}));
}

}  // namespace
}  // namespace spargo::test
