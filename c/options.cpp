#include "api/options_json.hpp"
#include "boundary.hpp"

using namespace spargo;
using namespace spargo::c;

namespace {

/// All of them, or none where one is refused.
void set_all(spargo_options* options, const api::NamedOptions& named) {
  spargo_options changed = required(options, "the options");
  for (const auto& [name, value] : named) {
    api::set_option(changed.options, name, value);
    changed.names.insert(name);
  }
  *options = std::move(changed);
}

/// `value_for` gets the option's kind.
template <class ValueFor>
spargo_status set_one(spargo_options* options, const char* name, const ValueFor& value_for) {
  return guarded([&] {
    const std::optional<api::OptionInfo> option = api::find_option(&required(name, "the name"));
    if (!option) fail("there is no option '{}'", name);
    set_all(options, {{name, value_for(option->kind)}});
  });
}

api::OptionValue value_from_array(const spargo_array& given, api::OptionKind kind) {
  const Device cpu("cpu");
  const api::Array array = borrowed(given, cpu, "the option's array");
  if (!api::is_integer(array.type())) return array;
  if (kind == api::OptionKind::offsets) {
    std::vector<std::int64_t> list(given.rows * given.columns);
    api::Array::borrow(cpu, api::Type::i64, list.data(), given.rows, given.columns, nullptr).copy_from(array);
    return list;
  }
  const api::Array labels = api::Array::empty(cpu, api::Type::f64, array.size(), array.columns() - 1);
  labels.copy_from(array);
  return labels;
}

}  // namespace

spargo_status spargo_options_create(spargo_options** options) {
  return created(options, [] { return spargo_options{}; });
}

spargo_status spargo_options_set_string(spargo_options* options, const char* name, const char* value) {
  return set_one(options, name, [&](api::OptionKind) { return std::string(&required(value, "the value")); });
}

spargo_status spargo_options_set_number(spargo_options* options, const char* name, double value) {
  return set_one(options, name, [&](api::OptionKind kind) -> api::OptionValue {
    if (kind == api::OptionKind::flag && (value == 0 || value == 1)) return value == 1;
    return api::JsonOptions::value_from(value, kind).value_or(value);
  });
}

spargo_status spargo_options_set_array(spargo_options* options, const char* name, spargo_array value) {
  return set_one(options, name, [&](api::OptionKind kind) { return value_from_array(value, kind); });
}

spargo_status spargo_options_set_matrix(spargo_options* options, const char* name,
                                        const spargo_matrix* value) {
  return set_one(options, name, [&](api::OptionKind) { return required(value, "the matrix").matrix; });
}

spargo_status spargo_options_set_json(spargo_options* options, const char* json) {
  return guarded(
      [&] { set_all(options, api::JsonOptions().read(std::string_view(&required(json, "the JSON text")))); });
}

void spargo_options_free(spargo_options* options) { delete options; }
