// Leaves device objects alive, with work queued, when main returns. SPARGO_DEVICE names the device.

#include <spargo/spargo.hpp>

#include <optional>

namespace {

// One is made before the driver starts, and the other starts it.
std::optional<spargo::Vector<double>> early;
const spargo::Device device("auto");
spargo::Vector<double> late(device, 1000, 1.0);

}  // namespace

int main() {
  early = late + 1.0;
  const bool right = sum(*early).get() == 2000;
  late += sin(*early);
  return right ? 0 : 1;
}
