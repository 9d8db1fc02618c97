#include <spargo/group.hpp>

#include "core/error.hpp"
#include "expression/program.hpp"

namespace spargo {

void detail::sum_each(const Array& results, const std::vector<Term>& values) {
  const auto work = [&] {
    Program program(queue_of(results));
    for (offset_t k = 0; k < results.size; ++k) program.sum(element(results, k), values[k]);
    program.run();
  };
  together(values.empty() ? nullptr : split_in(values[0]), work, true);
}

Group::Group() = default;
Group::~Group() = default;
Group::Group(Group&&) noexcept = default;
Group& Group::operator=(Group&&) noexcept = default;

detail::Program& Group::program_for(const detail::Array& target) {
  if (!program_) program_ = std::make_unique<detail::Program>(queue_of(target));
  if (program_->is_prepared()) detail::fail("a group that has run takes no more statements; make a new one");
  return *program_;
}

Group& Group::add(std::initializer_list<detail::Assignment> assignments) {
  together(split_in(assignments.begin()->value), [&] {
    std::vector<detail::Statement> statements;
    for (const auto& [target, may_resize, value] : assignments)
      statements.push_back({target_for(target, value, may_resize), value});
    detail::Program& program = program_for(statements[0].target);
    statements.size() == 1 ? program.add(statements[0]) : program.add_pair(statements[0], statements[1]);
    for (std::size_t k = 0; k < statements.size(); ++k) assignments.begin()[k].target = statements[k].target;
  });
  return *this;
}

Group& Group::add(const detail::Array& result, detail::Term value, detail::Reduction reduction) {
  together(split_in(value), [&] { program_for(result).add({result, std::move(value), reduction}); });
  return *this;
}

void Group::run() {
  if (program_) program_->run_together();
}

}  // namespace spargo
