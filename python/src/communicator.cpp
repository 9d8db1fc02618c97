// Ranks whose messages go through an object in Python.

#include "api/communicator.hpp"

#include "binding.hpp"

#include <bit>

namespace spargo::python {
namespace {

/// The object has methods of the same names, which take addresses as integers.
class PythonTransport final : public api::Transport {
 public:
  explicit PythonTransport(nb::object calls) : calls_(shared(std::move(calls))) {}

  int rank() const override { return ask<int>("rank"); }
  int count() const override { return ask<int>("count"); }
  void check_running() const override { tell("check_running"); }
  bool is_cuda_aware() const override { return ask<bool>("is_cuda_aware"); }

  void start_send(int peer, int tag, const void* data, int bytes) override {
    tell("start_send", peer, tag, std::bit_cast<std::uintptr_t>(data), bytes);
  }
  void start_receive(int peer, int tag, void* data, int bytes) override {
    tell("start_receive", peer, tag, std::bit_cast<std::uintptr_t>(data), bytes);
  }
  bool test_all() override { return ask<bool>("test_all"); }
  std::vector<int> cancel_receives() override { return ask<std::vector<int>>("cancel_receives"); }
  int waiting_sender(int tag) override { return ask<int>("waiting_sender", tag); }

  std::string receive_now(int peer, int tag) override {
    std::string message;
    with_gil([&] {
      const nb::bytes got(calls_->attr("receive_now")(peer, tag));
      message.assign(got.c_str(), got.size());
    });
    return message;
  }

  using Numbers = std::vector<std::int64_t>;
  Numbers all_to_all(const Numbers& numbers) override { return ask<Numbers>("all_to_all", numbers); }
  Numbers sums(const Numbers& numbers) override { return ask<Numbers>("sums", numbers); }
  int node() override { return ask<int>("node"); }

 private:
  template <class... Arguments>
  void tell(const char* method, const Arguments&... arguments) const {
    with_gil([&] { calls_->attr(method)(arguments...); });
  }

  template <class Result, class... Arguments>
  Result ask(const char* method, const Arguments&... arguments) const {
    Result result{};
    with_gil([&] { result = nb::cast<Result>(calls_->attr(method)(arguments...)); });
    return result;
  }

  std::shared_ptr<nb::object> calls_;
};

api::Operator read_own_rows(const api::Communicator& ranks, const nb::bytes& path) {
  const std::string source(path.c_str(), path.size());
  const ReleasedGil released;
  return ranks.read_rows(source);
}

}  // namespace

void bind_communicator(nb::module_& module) {
  using api::Communicator;
  nb::class_<Communicator>(module, "Communicator")
      .def_static(
          "make",
          [](nb::object calls) { return Communicator(std::make_unique<PythonTransport>(std::move(calls))); })
      .def("device_for", &Communicator::device_for, without_gil())
      .def("joined", &Communicator::joined, nb::arg(), nb::arg().none(), without_gil())
      .def("read_rows", read_own_rows);
}

}  // namespace spargo::python
