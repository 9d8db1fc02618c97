#pragma once

#include "krylov/krylov.hpp"

namespace spargo::detail {

/// A method whose iterations are all alike. Its constructor writes the three programs, and keeps all that
/// passes from one iteration to the next in its state.
class ShortRecurrence : public KrylovMethod {
 public:
  using KrylovMethod::KrylovMethod;

 protected:
  void prepare() { Program::prepare({&begin_, &body_, &end_}); }

  Program begin_ = program(), body_ = loop_body(), end_ = program();

 private:
  void iterate(const PanelRun& runs) final;
  /// Runs the body until every column has stopped.
  void repeat(const PanelRun& runs);
  bool is_worth_narrowing(const PanelRun& runs) const;
  void finish_in_narrower_panel(const PanelRun& runs);
};

}  // namespace spargo::detail
