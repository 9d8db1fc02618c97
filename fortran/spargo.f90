! spargo for Fortran 2008. See docs/fortran.md.
module spargo
  use spargo_handles
  use spargo_double
  use spargo_float
  use spargo_complex_double
  use spargo_complex_float
  implicit none
  private

  public :: spargo_options, spargo_matrix, spargo_solver, spargo_factors, spargo_batch, spargo_report
  public :: spargo_create, spargo_set, spargo_set_json, spargo_set_values, spargo_update, spargo_multiply
  public :: spargo_solve, spargo_slogdet, spargo_inertia, spargo_free, spargo_message
  public :: spargo_ok, spargo_not_converged, spargo_singular, spargo_out_of_memory, spargo_error
  public :: spargo_csr, spargo_csc, spargo_coo, spargo_plain, spargo_transposed, spargo_adjoint
  public :: spargo_whole, spargo_symmetric_lower, spargo_symmetric_upper
  public :: spargo_hermitian_lower, spargo_hermitian_upper
  public :: spargo_reuse_structure, spargo_reuse_nothing, spargo_reuse_everything
  public :: spargo_reason_converged, spargo_reason_max_iters, spargo_reason_stagnated, spargo_reason_indefinite
  public :: spargo_reason_breakdown, spargo_reason_diverged, spargo_reason_zero_pivot, spargo_reason_stopped
  public :: spargo_reason_too_large, spargo_reason_inconsistent, spargo_reason_not_finite

  ! It first frees what the handle held.
  interface spargo_create
    module procedure create_solver, create_factors, create_batch
  end interface
  interface spargo_set
    module procedure set_string, set_double, set_float, set_integer, set_flag, set_integers, set_matrix
  end interface
  interface spargo_update
    module procedure update_solver, update_factors
  end interface
  interface spargo_free
    module procedure free_options, free_matrix, free_solver, free_factors, free_batch
  end interface

contains

  subroutine set_string(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    character(*), intent(in) :: value
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = prepare(options)
    if (status == spargo_ok) status = c_options_set_string(options%handle, terminated(name), terminated(value))
    call conclude(status, stat)
  end subroutine

  subroutine set_double(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = prepare(options)
    if (status == spargo_ok) status = c_options_set_number(options%handle, terminated(name), value)
    call conclude(status, stat)
  end subroutine

  subroutine set_float(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    integer, intent(out), optional :: stat
    call set_double(options, name, real(value, c_double), stat)
  end subroutine

  subroutine set_integer(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    integer, intent(in) :: value
    integer, intent(out), optional :: stat
    call set_double(options, name, real(value, c_double), stat)
  end subroutine

  subroutine set_flag(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    logical, intent(in) :: value
    integer, intent(out), optional :: stat
    call set_integer(options, name, merge(1, 0, value), stat)
  end subroutine

  subroutine set_integers(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in), contiguous, target :: value(:)
    integer, intent(out), optional :: stat
    call set_array(options, name, array_of_int32(value), stat)
  end subroutine

  subroutine set_matrix(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    type(spargo_matrix), intent(in) :: value
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = prepare(options)
    if (status == spargo_ok) status = c_options_set_matrix(options%handle, terminated(name), value%handle)
    call conclude(status, stat)
  end subroutine

  subroutine spargo_set_json(options, json, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: json
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = prepare(options)
    if (status == spargo_ok) status = c_options_set_json(options%handle, terminated(json))
    call conclude(status, stat)
  end subroutine

  subroutine create_solver(solver, matrix, options, stat)
    type(spargo_solver), intent(inout) :: solver
    type(spargo_matrix), intent(in) :: matrix
    type(spargo_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call free_solver(solver)
    call conclude(c_solver_create(matrix%handle, handle_or_null(options), solver%handle), stat)
  end subroutine

  subroutine create_factors(factors, matrix, options, stat)
    type(spargo_factors), intent(inout) :: factors
    type(spargo_matrix), intent(in) :: matrix
    type(spargo_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call free_factors(factors)
    call conclude(c_factors_create(matrix%handle, handle_or_null(options), factors%handle), stat)
  end subroutine

  subroutine create_batch(batch, matrix, options, stat)
    type(spargo_batch), intent(inout) :: batch
    type(spargo_matrix), intent(in) :: matrix
    type(spargo_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call free_batch(batch)
    call conclude(c_batch_create(matrix%handle, handle_or_null(options), batch%handle), stat)
  end subroutine

  subroutine update_solver(solver, matrix, reuse, stat)
    type(spargo_solver), intent(inout) :: solver
    type(spargo_matrix), intent(in) :: matrix
    integer, intent(in), optional :: reuse
    integer, intent(out), optional :: stat
    call conclude(c_solver_update(solver%handle, matrix%handle, given_or(spargo_reuse_structure, reuse)), stat)
  end subroutine

  subroutine update_factors(factors, matrix, stat)
    type(spargo_factors), intent(inout) :: factors
    type(spargo_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_factors_update(factors%handle, matrix%handle), stat)
  end subroutine

  ! The determinant is sign * exp(log_abs).
  subroutine spargo_slogdet(factors, sign, log_abs, stat)
    type(spargo_factors), intent(in) :: factors
    complex(c_double_complex), intent(out) :: sign
    real(c_double), intent(out) :: log_abs
    integer, intent(out), optional :: stat
    real(c_double) :: parts(2)
    call conclude(c_factors_slogdet(factors%handle, parts, log_abs), stat)
    sign = cmplx(parts(1), parts(2), c_double_complex)
  end subroutine

  ! The numbers of positive, negative and zero eigenvalues.
  subroutine spargo_inertia(factors, counts, stat)
    type(spargo_factors), intent(in) :: factors
    integer, intent(out) :: counts(3)
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: found(3)
    call conclude(c_factors_inertia(factors%handle, found), stat)
    counts = int(found)
  end subroutine

  subroutine free_options(options)
    type(spargo_options), intent(inout) :: options
    call c_options_free(options%handle)
    options%handle = c_null_ptr
  end subroutine

  subroutine free_matrix(matrix)
    type(spargo_matrix), intent(inout) :: matrix
    call c_matrix_free(matrix%handle)
    matrix%handle = c_null_ptr
  end subroutine

  subroutine free_solver(solver)
    type(spargo_solver), intent(inout) :: solver
    call c_solver_free(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  subroutine free_factors(factors)
    type(spargo_factors), intent(inout) :: factors
    call c_factors_free(factors%handle)
    factors%handle = c_null_ptr
  end subroutine

  subroutine free_batch(batch)
    type(spargo_batch), intent(inout) :: batch
    call c_batch_free(batch%handle)
    batch%handle = c_null_ptr
  end subroutine
end module
