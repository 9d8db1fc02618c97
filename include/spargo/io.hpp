#pragma once

#include <spargo/sparse_matrix.hpp>

#include <string>

namespace spargo {

/// Reads Matrix Market, Harwell-Boeing, Rutherford-Boeing, SciPy's .npz or PETSc's binary, gzipped or not, or
/// makes a problem such as "gallery:poisson3d:100". The matrix's pattern takes values in the order of
/// to_csr().
template <Value T>
SparseMatrix<T> read_matrix(const Device& device, const std::string& path);

/// Reads Matrix Market, NumPy's .npy, PETSc's binary, or columns of numbers as text.
template <Value T>
DenseMatrix<T> read_dense(const Device& device, const std::string& path);
/// The same, for a file with one column or one row.
template <Value T>
Vector<T> read_vector(const Device& device, const std::string& path);

/// The kind of Matrix Market file to write. Values that the kind cannot hold are refused.
struct WriteOptions {
  enum class Format { automatic, coordinate, array };
  enum class Field { automatic, integer, pattern };
  enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

  Format format = Format::automatic;  ///< Coordinate for a sparse matrix, else array.
  Field field = Field::automatic;     ///< Real or complex, as the values are.
  Symmetry symmetry = Symmetry::general;
  bool vector_object = false;  ///< Writes one column as `vector`, which some tools expect and SciPy refuses.
};

// These write Matrix Market with every digit, gzipped where the path ends in ".gz". The file appears by
// renaming, so a failed write leaves an older one whole. With no options, a dense matrix or a vector is
// written as NumPy's array where the path ends in ".npy".
template <Value T>
void write_matrix(const std::string& path, const SparseMatrix<T>& matrix, const WriteOptions& options = {});
template <Value T>
void write_dense(const std::string& path, const DenseMatrix<T>& matrix, const WriteOptions& options = {});
template <Value T>
void write_vector(const std::string& path, const Vector<T>& vector, const WriteOptions& options = {});

}  // namespace spargo
