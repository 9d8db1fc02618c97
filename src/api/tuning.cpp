// Tries each knob's choices in turn on the statements that it affects. Timings are noisy, so the choices
// alternate, and one replaces the family's default only where it is clearly faster.

#include "api/tuning.hpp"

#include <spargo/vector.hpp>

#include "core/stopwatch.hpp"
#include "device/backend.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::api {
namespace {

using detail::Knob, detail::Tuning;

/// Typical statements on vectors of one length.
template <class T>
class Trial {
 public:
  Trial(const Device& device, std::int64_t size)
      : x_(device, size), y_(device, size, T(0.5)), z_(device, size, T(0.25)) {}

  double seconds(bool reductions) {
    const std::int64_t repeats = std::clamp<std::int64_t>((1 << 22) / x_.size(), 2, 64);
    run(reductions);
    x_.device().synchronize();
    const detail::Stopwatch watch;
    for (std::int64_t k = 0; k < repeats; ++k) run(reductions);
    x_.device().synchronize();
    return watch.seconds();
  }

 private:
  void run(bool reductions) {
    if (reductions) {
      dot(y_, z_);
      norm2(y_);
    } else {
      x_ = 2 * y_ + 3 * z_;
      x_ *= 0.5;
    }
  }

  Vector<T> x_, y_, z_;
};

/// The time of each choice: the geometric mean, over several lengths, of the median of some rounds.
template <class T>
std::vector<double> measure(const Device& device, Tuning tuning, const Knob& knob) {
  detail::Context& context = detail::Access::queue(device)->context();
  const auto longest = std::min<std::int64_t>(1 << (context.info().gpu ? 26 : 24),
                                              static_cast<std::int64_t>(context.info().memory / 256));
  const auto sizes = knob.member == &Tuning::parallel_work
                         ? std::vector<std::int64_t>{1 << 14, 1 << 15, 1 << 17}
                         : std::vector{longest / 32, longest / 8, longest};
  constexpr int rounds = 7;
  std::vector<double> means(knob.choices.size(), 1);
  for (const std::int64_t size : sizes) {
    Trial<T> trial(device, size);
    std::vector<std::vector<double>> times(means.size());
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t k = 0; k < means.size(); ++k) {
        tuning.*knob.member = knob.choices[k];
        context.try_tuning(tuning);
        times[k].push_back(trial.seconds(knob.member == &Tuning::reduction_bytes));
      }
    }
    for (std::size_t k = 0; k < means.size(); ++k) {
      std::sort(times[k].begin(), times[k].end());
      means[k] *= std::pow(times[k][rounds / 2], 1.0 / static_cast<double>(sizes.size()));
    }
  }
  return means;
}

}  // namespace

std::string_view family_to_tune(const Device& device) {
  const detail::Hardware hardware = detail::Access::queue(device)->context().hardware();
  store_tuning(hardware, stored_tuning(hardware));
  return family_tuning(hardware).family;
}

void tune(const Device& device, Tune what, const std::function<void(const TunedParameter&)>& decided) {
  const detail::Hardware hardware = detail::Access::queue(device)->context().hardware();
  const Tuning usual = family_tuning(hardware);
  const double clear_gain = hardware.info.gpu ? 1.01 : 1.05;
  Tuning tuning = usual;
  for (const Knob& knob : knobs_for(hardware)) {
    double gain = 1;
    const auto before = std::find(knob.choices.begin(), knob.choices.end(), usual.*knob.member);
    if (what == Tune::measure && before != knob.choices.end()) {
      const auto times = (hardware.info.doubles ? measure<double> : measure<float>)(device, tuning, knob);
      const auto best = std::min_element(times.begin(), times.end());
      if (const double ratio = times[before - knob.choices.begin()] / *best; ratio >= clear_gain) {
        gain = ratio;
        tuning.*knob.member = knob.choices[best - times.begin()];
      }
    }
    decided({knob.name, tuning.*knob.member, usual.*knob.member, gain});
  }
  store_tuning(hardware, tuning);
}

}  // namespace spargo::api
