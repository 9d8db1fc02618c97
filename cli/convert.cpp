#include <spargo/io.hpp>

#include "commands.hpp"
#include "io/formats.hpp"
#include "io/output_file.hpp"
#include "outputs.hpp"

namespace spargo::cli {

void convert(const std::string& source, const std::string& name) {
  const std::string output = output_path(name);
  detail::OutputFile::check(output);
  const detail::MatrixPtr matrix = detail::load_problem(source, {}).matrix;
  if (is_complex(matrix->type())) {
    write_matrix(output, detail::Access::make<SparseMatrix<std::complex<double>>>(matrix));
  } else {
    write_matrix(output, detail::Access::make<SparseMatrix<double>>(matrix));
  }
}

}  // namespace spargo::cli
