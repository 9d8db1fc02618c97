! A chain of springs that hangs from a wall, under two load cases. Each spring adds its own entries.
program springs
  use, intrinsic :: iso_fortran_env, only: real64
  use spargo
  implicit none
  integer, parameter :: n = 500
  integer :: rows(4*n - 3), columns(4*n - 3), k
  real(real64) :: values(4*n - 3), loads(n, 2), displacements(n, 2)
  type(spargo_matrix) :: stiffness
  type(spargo_options) :: options
  type(spargo_solver) :: solver
  type(spargo_report), allocatable :: reports(:)

  rows = [1, ([k - 1, k - 1, k, k], k=2, n)]
  columns = [1, ([k - 1, k, k - 1, k], k=2, n)]
  values = 1000*[1, ([1, -1, -1, 1], k=2, n)]
  loads(:, 1) = 1
  loads(:, 2) = [(0, k=2, n), 2]

  call spargo_create(stiffness, spargo_coo, [n, n], rows, columns, values, device='cpu')
  call spargo_set(options, 'rtol', 1d-9)
  call spargo_create(solver, stiffness, options)
  call spargo_solve(solver, loads, displacements, reports)
  print '(a, 2f10.4, 2a)', 'The end moves by', displacements(n, :), ', found by ', trim(reports(1)%method)

  call spargo_free(solver)
  call spargo_free(options)
  call spargo_free(stiffness)
  if (any(abs(displacements(n, :) - [125.25d0, 1d0]) > 1d-5)) error stop 'the displacements are wrong'
  deallocate (reports)
end program
