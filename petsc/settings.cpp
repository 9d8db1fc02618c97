#include "settings.hpp"

#include "boundary.hpp"

#include <petsc/private/petscimpl.h>

#include <sstream>

namespace spargo::petsc {
namespace {

std::vector<std::string> words_starting_with(PetscOptions database, const std::string& start) {
  char* text = nullptr;
  check(PetscOptionsGetAll(database, &text));
  std::istringstream all(text);
  check(PetscFree(text));
  std::vector<std::string> found;
  for (std::string word; all >> word;)
    if (word.starts_with(start)) found.push_back(word);
  return found;
}

std::string text_of(PetscOptions database, const std::string& flag) {
  const char* value = nullptr;
  PetscBool is_set = PETSC_FALSE;
  check(PetscOptionsFindPair(database, nullptr, flag.c_str(), &value, &is_set));
  return value ? value : "";
}

api::OptionValue value_of(PetscOptions database, const std::string& flag, api::OptionKind kind) {
  const std::string text = text_of(database, flag);
  if (text.empty() && kind != api::OptionKind::flag) api::fail("{} needs {}", flag, describe(kind));
  const auto converted = [&]<class T>(PetscErrorCode (*convert)(const char*, T*)) {
    T value{};
    check(convert(text.c_str(), &value));
    return value;
  };
  switch (kind) {
    case api::OptionKind::flag: return converted(PetscOptionsStringToBool) == PETSC_TRUE;
    case api::OptionKind::integer: return std::int64_t{converted(PetscOptionsStringToInt)};
    case api::OptionKind::number: return static_cast<double>(converted(PetscOptionsStringToReal));
    case api::OptionKind::choice: return text;
    case api::OptionKind::offsets: {
      std::vector<PetscInt> list(text.size());
      auto count = static_cast<PetscInt>(list.size());
      check(PetscOptionsGetIntArray(database, nullptr, flag.c_str(), list.data(), &count, nullptr));
      return std::vector<std::int64_t>(list.begin(), list.begin() + count);
    }
    default: api::fail("{} takes {}, which PETSc's options cannot give", flag, describe(kind));
  }
}

}  // namespace

void Settings::read(PetscObject object, const std::string& start) {
  const std::string whole_start = fmt::format("-{}{}", object->prefix ? object->prefix : "", start);
  for (const std::string& flag : words_starting_with(object->options, whole_start)) {
    const std::string name = flag.substr(whole_start.size());
    texts[name] = text_of(object->options, flag);
    if (name == "device") {
      device = texts[name];
      continue;
    }
    const std::optional<api::OptionInfo> option = api::find_option_by_flag(api::flag_of(name));
    if (!option) api::fail("spargo has no option {}", flag);
    given.insert_or_assign(option->name, value_of(object->options, flag, option->kind));
  }
}

}  // namespace spargo::petsc
