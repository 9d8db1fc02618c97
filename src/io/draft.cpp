// While there is a draft, the signals that would end the process at once pass through a handler that removes
// it. A signal that the program handles or ignores is left alone.

#include "io/draft.hpp"

#include "core/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace spargo::detail {
namespace {

constexpr int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};

/// The last slot is never filled, and stands for none.
std::array<std::atomic<const char*>, 65> draft_paths;
std::atomic<pid_t> drafting_process;
Mutex drafts_mutex;
int draft_count = 0;

void remove_drafts_and_end(int signal) {
  for (const auto& slot : draft_paths)
    if (const char* path = slot; path && drafting_process == getpid()) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : fatal_signals) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == from) std::signal(signal, to);
  }
}

}  // namespace

Draft::Draft(std::string path) : path_(std::move(path)) {
  const UpdateLock lock(drafts_mutex);
  slot_ = std::find(draft_paths.begin(), draft_paths.end() - 1, nullptr) - draft_paths.begin();
  if (slot_ + 1 < draft_paths.size()) draft_paths[slot_] = path_.c_str();
  drafting_process = getpid();
  if (draft_count++ == 0) replace_handlers(SIG_DFL, remove_drafts_and_end);
}

Draft::~Draft() {
  unlink(path_.c_str());
  const UpdateLock lock(drafts_mutex);
  draft_paths[slot_] = nullptr;
  if (--draft_count == 0) replace_handlers(remove_drafts_and_end, SIG_DFL);
}

}  // namespace spargo::detail
