#include "kernels/named_arguments.hpp"

#include "support.hpp"

namespace spargo::test {
namespace {

using detail::check_arguments;

TEST(NamedArguments, AreHeldAgainstTheKernelsText) {
  constexpr detail::ParameterList kernel{"dual/product", "multiply"},
      macro{"vector/dense_product", "PARAMETERS"};
  check_arguments(kernel, {{"rows", 8}, {"cols", 8}, {"tangents", 4}, {"piece_size", 8}, {"row_start", 8}});
  check_arguments(macro, {{"results", 8}, {"inner", 8}});
  EXPECT_TRUE(refuses(
      [&] {
        check_arguments(kernel, {{"cols", 8}, {"rows", 8}});
      },
      {"multiply", "cols", "rows"}));
  EXPECT_TRUE(refuses([&] { check_arguments(macro, {{"results", 4}}); }, {"offset_t", "4 bytes"}));
  EXPECT_TRUE(refuses([&] { check_arguments({"dual/product", "divide"}, {}); }, {"no divide"}));
}

}  // namespace
}  // namespace spargo::test
