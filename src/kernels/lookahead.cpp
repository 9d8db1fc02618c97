#include "kernels/lookahead.hpp"

#include "core/threads.hpp"

namespace spargo::detail {
namespace {

thread_local Lookahead* of_this_thread = nullptr;

}  // namespace

Lookahead::Lookahead(Context& device, offset_t longest) : device_(device), longest_(longest) {
  of_this_thread = this;
}

Lookahead::~Lookahead() { of_this_thread = nullptr; }

Lookahead* Lookahead::current() { return of_this_thread; }

bool Lookahead::is_new(const std::string& key) const {
  return std::ranges::find(wanted_, key, &Wanted::key) == wanted_.end();
}

void Lookahead::add(const ModuleSource& module) {
  if (!is_new(module.key())) return;
  wanted_.push_back({module.key(), [this, files = std::string(module.files), module] {
                       module_for(device_, files, module.type, module.defines);
                     }});
}

void Lookahead::add(const std::string& key, std::string name, const std::function<std::string()>& body) {
  if (!is_new(key)) return;
  wanted_.push_back({key, [this, key, name = std::move(name), text = body()] {
                       module_for(device_, key, name, [&] { return text; });
                     }});
}

std::vector<std::string> Lookahead::keys() const {
  std::vector<std::string> all(wanted_.size());
  std::ranges::transform(wanted_, all.begin(), &Wanted::key);
  return all;
}

void Lookahead::compile() const {
  parallel_tasks(std::ssize(wanted_), [&](offset_t k) { wanted_[k].compile(); });
}

}  // namespace spargo::detail
