! spargo.h as Fortran sees it. Programs use the module spargo.
module spargo_binding
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: spargo_ok = 0, spargo_not_converged, spargo_singular, spargo_out_of_memory, spargo_error
    enumerator :: type_double = 0, type_float, type_complex_double, type_complex_float, type_int32, type_int64
    enumerator :: spargo_csr = 0, spargo_csc, spargo_coo
    enumerator :: spargo_whole = 0, spargo_symmetric_lower, spargo_symmetric_upper
    enumerator :: spargo_hermitian_lower, spargo_hermitian_upper
    enumerator :: spargo_plain = 0, spargo_transposed, spargo_adjoint
    enumerator :: spargo_reuse_structure = 0, spargo_reuse_nothing, spargo_reuse_everything
    enumerator :: spargo_reason_converged = 0, spargo_reason_max_iters, spargo_reason_stagnated
    enumerator :: spargo_reason_indefinite, spargo_reason_breakdown, spargo_reason_diverged
    enumerator :: spargo_reason_zero_pivot, spargo_reason_stopped, spargo_reason_too_large
    enumerator :: spargo_reason_inconsistent, spargo_reason_not_finite
  end enum

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_int64_t) :: rows, columns
    integer(c_int) :: type, on_device
  end type

  type, bind(c) :: c_layout
    integer(c_int64_t) :: rows, columns
    integer(c_int) :: format, stored, base
  end type

  type, bind(c) :: c_report
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, relative_residual, setup_seconds, solve_seconds
    integer(c_int) :: reason
    character(kind=c_char) :: method(16), precond(16)
  end type

  type, bind(c) :: c_batch_reports
    type(c_ptr) :: reason, iterations, relative_residual
  end type

  interface
    type(c_ptr) function c_message() bind(c, name='spargo_message')
      import
    end function

    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_device_open(name, device) bind(c, name='spargo_device_open')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: device
    end function

    integer(c_int) function c_matrix_create(device, layout, first, second, values, matrix) &
        bind(c, name='spargo_matrix_create')
      import
      type(c_ptr), value :: device
      type(c_layout), value :: layout
      type(c_array), value :: first, second, values
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function c_matrix_set_values(matrix, values) bind(c, name='spargo_matrix_set_values')
      import
      type(c_ptr), value :: matrix
      type(c_array), value :: values
    end function

    integer(c_int) function c_matrix_multiply(matrix, mode, x, y) bind(c, name='spargo_matrix_multiply')
      import
      type(c_ptr), value :: matrix
      integer(c_int), value :: mode
      type(c_array), value :: x, y
    end function

    integer(c_int) function c_options_create(options) bind(c, name='spargo_options_create')
      import
      type(c_ptr), intent(out) :: options
    end function

    integer(c_int) function c_options_set_string(options, name, value) &
        bind(c, name='spargo_options_set_string')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function

    integer(c_int) function c_options_set_number(options, name, value) &
        bind(c, name='spargo_options_set_number')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function

    integer(c_int) function c_options_set_array(options, name, value) &
        bind(c, name='spargo_options_set_array')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      type(c_array), value :: value
    end function

    integer(c_int) function c_options_set_matrix(options, name, value) &
        bind(c, name='spargo_options_set_matrix')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: value
    end function

    integer(c_int) function c_options_set_json(options, json) bind(c, name='spargo_options_set_json')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: json(*)
    end function

    integer(c_int) function c_solver_create(matrix, options, solver) bind(c, name='spargo_solver_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(out) :: solver
    end function

    integer(c_int) function c_solver_update(solver, matrix, reuse) bind(c, name='spargo_solver_update')
      import
      type(c_ptr), value :: solver, matrix
      integer(c_int), value :: reuse
    end function

    integer(c_int) function c_solver_solve(solver, mode, start, b, x, reports) &
        bind(c, name='spargo_solver_solve')
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: mode, start
      type(c_array), value :: b, x
      type(c_report), intent(out) :: reports(*)
    end function

    integer(c_int) function c_factors_create(matrix, options, factors) bind(c, name='spargo_factors_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(out) :: factors
    end function

    integer(c_int) function c_factors_update(factors, matrix) bind(c, name='spargo_factors_update')
      import
      type(c_ptr), value :: factors, matrix
    end function

    integer(c_int) function c_factors_solve(factors, mode, b, x) bind(c, name='spargo_factors_solve')
      import
      type(c_ptr), value :: factors
      integer(c_int), value :: mode
      type(c_array), value :: b, x
    end function

    integer(c_int) function c_factors_slogdet(factors, sign, log_abs) bind(c, name='spargo_factors_slogdet')
      import
      type(c_ptr), value :: factors
      real(c_double), intent(out) :: sign(2), log_abs
    end function

    integer(c_int) function c_factors_inertia(factors, counts) bind(c, name='spargo_factors_inertia')
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(out) :: counts(3)
    end function

    integer(c_int) function c_batch_create(matrix, options, batch) bind(c, name='spargo_batch_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(out) :: batch
    end function

    integer(c_int) function c_batch_update(batch, values) bind(c, name='spargo_batch_update')
      import
      type(c_ptr), value :: batch
      type(c_array), value :: values
    end function

    integer(c_int) function c_batch_solve(batch, mode, values, b, x, reports) &
        bind(c, name='spargo_batch_solve')
      import
      type(c_ptr), value :: batch
      integer(c_int), value :: mode
      type(c_ptr), value :: values
      type(c_array), value :: b, x
      type(c_batch_reports), intent(in) :: reports
    end function

    subroutine c_device_free(handle) bind(c, name='spargo_device_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_options_free(handle) bind(c, name='spargo_options_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_matrix_free(handle) bind(c, name='spargo_matrix_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_solver_free(handle) bind(c, name='spargo_solver_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_factors_free(handle) bind(c, name='spargo_factors_free')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_batch_free(handle) bind(c, name='spargo_batch_free')
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface
end module
