#include "peers/dual_loops.hpp"

// Debian's configuration, less Kokkos, Teuchos and MPI, which the scalars do not need.
#define TRILINOS_NO_CONFIG_H
#define HAS_C99_TR1_CMATH
#define HAVE_SACADO_CXX11
#define SACADO_NEW_FAD_DESIGN_IS_DEFAULT
#include <Sacado_No_Kokkos.hpp>

namespace bench {
namespace {

template <class Fad>
struct Kind {
  using Number = Fad;
  static Fad zero(int tangents) { return Fad(tangents, 0.0); }
  static double& part(Fad& number, int c) { return c == 0 ? number.val() : number.fastAccessDx(c - 1); }
};

}  // namespace

void add_sacado(const DualTask& task, Rivals& rivals) {
  using namespace Sacado::Fad;
  with_tangents(task.tangents, [&](auto count, auto room) {
    rivals.push_back(rival<ScalarLoop<Kind<SFad<double, count>>>>(true, "Sacado SFad", task));
    rivals.push_back(rival<ScalarLoop<Kind<SLFad<double, room>>>>(true, "Sacado SLFad", task));
  });
  rivals.push_back(rival<ScalarLoop<Kind<DFad<double>>>>(true, "Sacado DFad", task));
}

}  // namespace bench
