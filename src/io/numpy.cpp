// NumPy's .npy files (numpy.lib.format), and the .npz archives of them that scipy.sparse.save_npz writes.

#include "io/binary.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"
#include "io/zip.hpp"

namespace spargo::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyArray {
  BinaryNumbers numbers;
  std::vector<offset_t> shape;
  Order order;
};

/// In a header such as {'descr': '<f8', 'shape': (3,)}: what follows the key and `open`, up to `close`.
std::string_view npy_field(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t first = header.find(open, std::min(header.find(key), header.size()) + key.size());
  if (first == std::string_view::npos) return "?";
  return header.substr(first + 1, header.find(close, first + 1) - first - 1);
}

NpyArray parse_npy(const std::string& path, std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with(npy_magic))
    fail("{}: the NumPy array is truncated or damaged", path);
  const int length_size = bytes[6] == 1 ? 2 : 4;
  const auto length =
      static_cast<std::size_t>(BinaryNumbers{bytes.substr(8), 'u', length_size, false}.integer(0));
  const std::string_view header = bytes.substr(8 + length_size, length);
  bytes.remove_prefix(8 + length_size + header.size());

  const std::string_view type = npy_field(header, "'descr':", '\'', '\'');
  const offset_t item_size = type.size() > 2 ? parse_integer(type.substr(2)).value_or(0) : 0;
  // Text is taken as its characters' codes.
  const bool is_text = item_size > 0 && (type[1] == 'S' || type[1] == 'U');
  if (!is_text &&
      (item_size < 1 || item_size > 16 || !BinaryNumbers::is_known(type[1], static_cast<int>(item_size))))
    fail("{}: the NumPy array has the type {}; save integers, or floats of 32 or 64 bits, real or complex",
         path, quoted(type));
  NpyArray array{
      {bytes, type[1], is_text ? (type[1] == 'S' ? 1 : 4) : static_cast<int>(item_size), type[0] == '>'},
      {},
      header.find("'fortran_order': True") != std::string_view::npos ? Order::column_major
                                                                     : Order::row_major};

  std::string sizes(npy_field(header, "'shape':", '(', ')'));
  std::ranges::replace(sizes, ',', ' ');
  double count = 1;
  for (const std::string_view word : split_words(sizes)) {
    array.shape.push_back(parse_integer(word).value_or(-1));
    if (array.shape.back() < 0) fail("{}: the NumPy array's shape is damaged", path);
    count *= static_cast<double>(array.shape.back());
  }
  if (const double wanted = count * static_cast<double>(item_size);
      !is_text && wanted != static_cast<double>(bytes.size()))
    fail("{}: the NumPy array's shape needs {} bytes, and there are {}", path, wanted, bytes.size());
  return array;
}

Entries dense_entries(const std::string& path, const NpyArray& array, const ReadLimits& limits,
                      bool keep_zeros) {
  if (array.numbers.kind == 'S' || array.numbers.kind == 'U')
    fail("{}: the NumPy array holds text, not numbers", path);
  if (array.shape.empty() || array.shape.size() > 2)
    fail("{}: the NumPy array has {} dimensions; a vector or a matrix has 1 or 2", path, array.shape.size());
  BinaryMatrix matrix(path, array.shape[0], array.shape.size() == 2 ? array.shape[1] : 1, array.numbers,
                      limits);
  matrix.add_dense(array.order, keep_zeros);
  return matrix.take();
}

class SparseArchive {
 public:
  SparseArchive(const std::string& path, ZipArchive& zip) : path_(path), zip_(zip) {}

  Entries read(const ReadLimits& limits) {
    const BinaryNumbers shape = integers("shape"), letters = member("format").numbers;
    if (shape.size() < 1 || shape.size() > 2)
      fail("{}: the sparse array has {} dimensions, not 2", path_, shape.size());
    rows_ = shape.integer(0);
    cols_ = shape.size() == 2 ? shape.integer(1) : 1;
    if (rows_ < 0 || cols_ < 0) fail("{}: a matrix cannot be {} x {}", path_, rows_, cols_);
    if (shape.size() == 1) std::swap(rows_, cols_);
    std::string format;
    for (offset_t k = 0; k < letters.size(); ++k) format += static_cast<char>(letters.integer(k));

    const NpyArray data = member("data");
    if (!BinaryNumbers::is_known(data.numbers.kind, data.numbers.item_size)) refuse("data");
    BinaryMatrix matrix(path_, rows_, cols_, data.numbers, limits);
    if (format == "csr" || format == "csc" || format == "bsr") {
      read_compressed(matrix, data, format);
    } else if (format == "coo") {
      read_coordinates(matrix, data.numbers.size());
    } else if (format == "dia") {
      read_diagonals(matrix, data);
    } else {
      fail("{}: the sparse format is {}, which is none of csr, csc, bsr, coo, dia", path_,
           detail::quoted(format));
    }
    return matrix.take();
  }

 private:
  [[noreturn]] void refuse(std::string_view name) const {
    fail("{}: the array '{}' does not fit the others of the sparse matrix", path_, name);
  }

  NpyArray member(const std::string& name) {
    const auto found = zip_.members().find(name + ".npy");
    if (found == zip_.members().end()) fail("{}: the sparse matrix lacks its array '{}'", path_, name);
    return parse_npy(path_, zip_.extract(found->second));
  }

  BinaryNumbers integers(const std::string& name) {
    const BinaryNumbers numbers = member(name).numbers;
    if (!numbers.is_integer()) refuse(name);
    return numbers;
  }

  /// The place of an index among the values of an array with up to three dimensions.
  static offset_t place_in(const NpyArray& array, std::array<offset_t, 3> index) {
    const auto dimensions = static_cast<int>(array.shape.size());
    offset_t place = 0;
    for (int step = 0; step < dimensions; ++step) {
      const int axis = array.order == Order::row_major ? step : dimensions - 1 - step;
      place = place * array.shape[axis] + index[axis];
    }
    return place;
  }

  /// CSR and CSC are taken as blocks of one entry.
  void read_compressed(BinaryMatrix& matrix, const NpyArray& data, std::string_view format) {
    const bool has_blocks = format == "bsr", by_columns = format == "csc";
    if (data.shape.size() != (has_blocks ? 3 : 1)) refuse("data");
    const offset_t height = has_blocks ? data.shape[1] : 1, width = has_blocks ? data.shape[2] : 1;
    const BinaryNumbers starts = integers("indptr"), indices = integers("indices");
    if (height < 1 || width < 1 || indices.size() != data.shape[0]) refuse("indices");
    if (!multiplies_to(starts.size() - 1, height, by_columns ? cols_ : rows_) || starts.integer(0) != 0)
      refuse("indptr");
    for (offset_t line = 0; line + 1 < starts.size(); ++line) {
      const offset_t first = starts.integer(line), end = starts.integer(line + 1);
      if (end < first || end > indices.size()) refuse("indptr");
      if (!by_columns && matrix.may_skip(line * height, (line + 1) * height)) continue;
      for (offset_t k = first; k < end; ++k) {
        const offset_t index = std::clamp(indices.integer(k), -largest_index, largest_index);
        for (offset_t entry = 0; entry < height * width; ++entry) {
          const offset_t i = line * height + entry / width, j = index * width + entry % width;
          matrix.add(by_columns ? j : i, by_columns ? i : j,
                     place_in(data, {k, entry / width, entry % width}));
        }
      }
    }
  }

  void read_coordinates(BinaryMatrix& matrix, offset_t count) {
    if (zip_.members().contains("coords.npy")) {
      const NpyArray both = member("coords");
      const bool is_row = both.shape == std::vector<offset_t>{1, count};
      if (!both.numbers.is_integer() || (!is_row && both.shape != std::vector<offset_t>{2, count}))
        refuse("coords");
      const auto along = [&](offset_t axis, offset_t k) {
        return both.numbers.integer(place_in(both, {axis, k}));
      };
      for (offset_t k = 0; k < count; ++k) matrix.add(is_row ? 0 : along(0, k), along(is_row ? 0 : 1, k), k);
      return;
    }
    const BinaryNumbers row = integers("row"), column = integers("col");
    if (row.size() != count || column.size() != count) refuse("data");
    for (offset_t k = 0; k < count; ++k) matrix.add(row.integer(k), column.integer(k), k);
  }

  /// A diagonal's values stand by their columns, and its zeros are padding.
  void read_diagonals(BinaryMatrix& matrix, const NpyArray& data) {
    const BinaryNumbers offsets = integers("offsets");
    if (data.shape.size() != 2 || data.shape[0] != offsets.size()) refuse("offsets");
    for (offset_t d = 0; d < offsets.size(); ++d) {
      const offset_t offset = std::clamp(offsets.integer(d), -largest_index, largest_index);
      for (offset_t j = std::max<offset_t>(offset, 0); j < std::min({cols_, data.shape[1], rows_ + offset});
           ++j)
        if (const offset_t k = place_in(data, {d, j}); data.numbers.value(k) != 0.0)
          matrix.add(j - offset, j, k);
    }
  }

  const std::string& path_;
  ZipArchive& zip_;
  offset_t rows_ = 0, cols_ = 0;
};

}  // namespace

bool is_numpy(std::string_view start) { return start.starts_with(npy_magic) || start.starts_with("PK\3\4"); }

Entries read_numpy(InputFile& file, const ReadLimits& limits, bool keep_zeros) {
  const std::string& path = file.path();
  const std::string_view bytes = file.whole();
  if (bytes.starts_with(npy_magic)) return dense_entries(path, parse_npy(path, bytes), limits, keep_zeros);
  // An archive's first name follows its header of 30 bytes.
  const std::size_t name_size = bytes.size() < 30 ? 0 : BinaryNumbers{bytes, 'u', 2, false}.integer(13);
  if (name_size == 0 || !bytes.substr(30, name_size).ends_with(".npy"))
    fail("{}: this is a zip archive; unzip it and pass the matrix file inside", path);
  ZipArchive zip(path, bytes, file.readers());
  if (zip.members().contains("format.npy")) return SparseArchive(path, zip).read(limits);
  if (zip.members().size() != 1)
    fail(
        "{}: it holds {} NumPy arrays; save one with numpy.save, or a sparse matrix with "
        "scipy.sparse.save_npz",
        path, zip.members().size());
  const std::string_view only = zip.extract(zip.members().begin()->second);
  return dense_entries(path, parse_npy(path, only), limits, keep_zeros);
}

std::string npy_header(offset_t rows, offset_t cols, Type type) {
  std::string fields = fmt::format("{{'descr': '<{}{}', 'fortran_order': True, 'shape': ({},{}), }}",
                                   is_complex(type) ? 'c' : 'f', size_of(type), rows,
                                   cols == 1 ? "" : fmt::format(" {}", cols));
  // The values start at a multiple of 64 bytes, and two sizes always leave the header under 128.
  constexpr char length = 128 - 10;
  fields.resize(length - 1, ' ');
  return std::string(npy_magic) + std::string{1, 0, length, 0} + fields + '\n';
}

}  // namespace spargo::detail
