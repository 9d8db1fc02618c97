#!/usr/bin/env bash
# install.sh BUILD WITH_MPI WITH_FORTRAN: installs that build, moves the result, and uses it as another project would.
set -euxo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$1" --prefix first >/dev/null
mv first moved
if grep -r "$1" moved/lib*/{cmake,pkgconfig}; then exit 1; fi
moved/bin/spargo solve gallery:poisson2d:10

cmake -S "$here" -B user -DCMAKE_PREFIX_PATH="$work/moved" -DBLOCKS="$1/tests/blocks" -DWITH_MPI="$2"
cmake --build user
user/my_program
if (($2)); then
  mpiexec -n 2 user/my_mpi_program
  mpiexec -n 2 moved/bin/spargo-mpi solve gallery:poisson2d:10
fi

cmake -S "$here/without_cxx" -B plain -DCMAKE_PREFIX_PATH="$work/moved" -DBLOCKS="$1/tests/blocks" -DWITH_FORTRAN="$3"
cmake --build plain
plain/my_c_program
if (($3)); then plain/my_fortran_program; fi

library=$(echo "$work"/moved/lib*)
read -ra flags <<<"$(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --cflags --libs spargo)"
g++ -std=c++20 "$here/../../examples/solve.cpp" "${flags[@]}" -o solve
LD_LIBRARY_PATH=$library ./solve gallery:poisson2d:10
read -ra flags <<<"$(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --cflags --libs spargo-c)"
cc "$here/../../examples/c/heat.c" "${flags[@]}" -o heat
LD_LIBRARY_PATH=$library ./heat
