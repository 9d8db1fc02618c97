! With an argument it ends on a failure that has no `stat`.
program module_test
  use, intrinsic :: iso_fortran_env
  use spargo
  implicit none

  call sections_and_modes()
  call factors_of_one_triangle()
  call batches()
  call failures()

contains

  subroutine expect(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what
    if (truth) return
    print '(2a)', 'failed: ', what
    error stop 2
  end subroutine

  ! The matrix is [4 1; 2 3].
  subroutine sections_and_modes()
    type(spargo_matrix) :: A
    type(spargo_options) :: options
    type(spargo_solver) :: solver
    type(spargo_report) :: report
    real(real32) :: sides(3, 2), x(4), y(2)
    call spargo_create(A, spargo_csc, [2, 2], [0_int64, 2_int64, 4_int64], [0_int64, 1_int64, 0_int64, 1_int64], &
                       [4.0, 2.0, 1.0, 3.0], base=0, device='cpu')
    call spargo_set_json(options, '{"method": "gmres"}')
    call spargo_set(options, 'precond', 'block_jacobi  ')
    call spargo_set(options, 'block_jacobi.offsets', [0, 1, 2])
    call spargo_set(options, 'max_iters', 10)
    call spargo_set(options, 'history', .true.)
    call spargo_set(options, 'rtol', 1e-6)
    call spargo_create(solver, A, options)

    sides(2, :) = [8, 7]
    x = -1
    call spargo_solve(solver, sides(2, :), x(4:1:-2), report, mode=spargo_transposed)
    call expect(all(abs(x - [-1, 2, -1, 1]) < 1e-5), 'a transposed solve on array sections')
    call expect(report%converged .and. report%method == 'gmres' .and. report%iterations > 0, 'its report')

    call spargo_set_values(A, [8.0, 4.0, 2.0, 6.0])
    call spargo_update(solver, A, spargo_reuse_nothing)
    call spargo_multiply(A, [1.0, 2.0], y)
    x(:2) = [1, 2]
    call spargo_solve(solver, y, x(:2), report, from_x=.true.)
    call expect(all(abs(y - [12, 16]) < 1e-6) .and. report%iterations == 0, 'new values and a first guess')
    call spargo_free(solver)
    call spargo_free(options)
    call spargo_free(A)
    call spargo_free(A)
  end subroutine

  ! The matrix is [1 2i; -2i 1].
  subroutine factors_of_one_triangle()
    type(spargo_matrix) :: A
    type(spargo_factors) :: factors
    complex(real64), parameter :: one = (1, 0), i = (0, 1)
    complex(real64) :: x(2), sign
    real(real64) :: log_abs
    integer :: counts(3)
    call spargo_create(A, spargo_csr, [2, 2], [1, 3, 4], [1, 2, 2], [one, 2*i, one], spargo_hermitian_upper, device='cpu')
    call spargo_create(factors, A)
    call spargo_update(factors, A)
    call spargo_solve(factors, [one + 2*i, one - 2*i], x)
    call spargo_slogdet(factors, sign, log_abs)
    call spargo_inertia(factors, counts)
    call expect(all(abs(x - 1) < 1d-14), 'a solve with factors')
    call expect(abs(sign*exp(log_abs) + 3) < 1d-13 .and. all(counts == [1, 1, 0]), 'the determinant and the inertia')
    call spargo_free(factors)
    call spargo_free(A)
  end subroutine

  subroutine batches()
    type(spargo_matrix) :: A
    type(spargo_batch) :: batch
    real(real64) :: values(2, 3), b(2, 3), x(2, 3)
    integer, allocatable :: reasons(:)
    integer :: stat
    values = reshape([1, 2, 0, 1, 4, 8], [2, 3])
    b = 8
    call spargo_create(A, spargo_coo, [2, 2], [1, 2], [1, 2], values(:, 1), device='cpu')
    call spargo_create(batch, A)
    call spargo_solve(batch, b, x, values, reasons, stat=stat)
    call expect(stat == spargo_not_converged .and. count(reasons == spargo_reason_converged) == 2, 'a singular system')
    call expect(all(abs(x(:, 3) - [2, 1]) < 1d-14), 'its neighbour')
    call spargo_update(batch, values(:, 3:1:-2))
    call spargo_solve(batch, b(:, :2), x(:, :2))
    call expect(all(abs(x(:, 2) - [8, 4]) < 1d-14), 'the values of an update')
    call spargo_free(batch)
    call spargo_free(A)
  end subroutine

  subroutine failures()
    type(spargo_matrix) :: A
    type(spargo_solver) :: solver
    real(real64) :: x(3)
    integer :: stat
    call spargo_create(solver, A, stat=stat)
    call expect(stat == spargo_error .and. spargo_message() == 'the matrix is null', 'a matrix that was never made')
    call spargo_create(A, spargo_coo, [1, 1], [0], [1], [1d0], device='cpu', stat=stat)
    call expect(stat == spargo_error .and. index(spargo_message(), 'the base is 1') > 0, 'an index of 0')
    call spargo_create(A, spargo_coo, [1, 1], [1], [1], [1d0], device='cpu')
    call spargo_create(solver, A)
    call spargo_solve(solver, [1d0], x, stat=stat)
    call expect(stat == spargo_error .and. index(spargo_message(), 'x has 3 rows') > 0, 'a wrong length')
    if (command_argument_count() > 0) call spargo_solve(solver, [1d0], x)
    call spargo_free(solver)
    call spargo_free(A)
  end subroutine
end program
