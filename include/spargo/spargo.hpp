#pragma once

#include <spargo/batch.hpp>
#include <spargo/derivative.hpp>
#include <spargo/device.hpp>
#include <spargo/dual_selection.hpp>
#include <spargo/error.hpp>
#include <spargo/factorization.hpp>
#include <spargo/group.hpp>
#include <spargo/interop.hpp>
#include <spargo/io.hpp>
#include <spargo/jacobian.hpp>
#include <spargo/selection.hpp>
#include <spargo/solver.hpp>
#include <spargo/sparse_matrix.hpp>
#include <spargo/triangular.hpp>
#include <spargo/vector.hpp>

#include <iostream>  // So that a Report prints with no other header.
