! The calls that take values, for the type VALUE_TYPE, which spargo.h knows as TYPE_CODE.
  use spargo_handles
  implicit none
  private
  public :: spargo_create, spargo_set, spargo_set_values, spargo_update, spargo_multiply, spargo_solve

  interface spargo_create
    module procedure create_with_int32, create_with_int64
  end interface
  interface spargo_set
    module procedure set_columns
  end interface
  interface spargo_set_values
    module procedure set_values
  end interface
  interface spargo_update
    module procedure update_batch
  end interface
  interface spargo_multiply
    module procedure multiply
  end interface
  interface spargo_solve
    module procedure solve_vector, solve_columns, substitute_vector, substitute_columns, solve_batch
  end interface
  interface array_of
    module procedure array_of_vector, array_of_columns
  end interface

contains

  ! These two take the address of a contiguous target. An empty array has none.

  type(c_array) function array_of_vector(vector) result(array)
    VALUE_TYPE, intent(in), target :: vector(:)
    array = c_array(c_null_ptr, size(vector, kind=c_int64_t), 1, TYPE_CODE, 0)
    if (array%rows > 0) array%data = c_loc(vector(1))
  end function

  type(c_array) function array_of_columns(columns) result(array)
    VALUE_TYPE, intent(in), target :: columns(:, :)
    array = c_array(c_null_ptr, size(columns, 1, c_int64_t), size(columns, 2, c_int64_t), TYPE_CODE, 0)
    if (array%rows > 0 .and. array%columns > 0) array%data = c_loc(columns(1, 1))
  end function

  subroutine create_with_int32(matrix, format, shape, first, second, values, stored, base, device, stat)
    type(spargo_matrix), intent(inout) :: matrix
    integer, intent(in) :: format, shape(2)
    integer(c_int32_t), intent(in), contiguous, target :: first(:), second(:)
    VALUE_TYPE, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: stored, base
    character(*), intent(in), optional :: device
    integer, intent(out), optional :: stat
    call create_matrix(matrix, format, shape, array_of_int32(first), array_of_int32(second), &
                       array_of(values), stored, base, device, stat)
  end subroutine

  subroutine create_with_int64(matrix, format, shape, first, second, values, stored, base, device, stat)
    type(spargo_matrix), intent(inout) :: matrix
    integer, intent(in) :: format, shape(2)
    integer(c_int64_t), intent(in), contiguous, target :: first(:), second(:)
    VALUE_TYPE, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: stored, base
    character(*), intent(in), optional :: device
    integer, intent(out), optional :: stat
    call create_matrix(matrix, format, shape, array_of_int64(first), array_of_int64(second), &
                       array_of(values), stored, base, device, stat)
  end subroutine

  subroutine set_columns(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    VALUE_TYPE, intent(in), contiguous, target :: value(:, :)
    integer, intent(out), optional :: stat
    call set_array(options, name, array_of(value), stat)
  end subroutine

  subroutine set_values(matrix, values, stat)
    type(spargo_matrix), intent(inout) :: matrix
    VALUE_TYPE, intent(in), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    call conclude(c_matrix_set_values(matrix%handle, array_of(values)), stat)
  end subroutine

  subroutine multiply(matrix, x, y, mode, stat)
    type(spargo_matrix), intent(in) :: matrix
    VALUE_TYPE, intent(in), contiguous, target :: x(:)
    VALUE_TYPE, intent(inout), contiguous, target :: y(:)
    integer, intent(in), optional :: mode
    integer, intent(out), optional :: stat
    call conclude(c_matrix_multiply(matrix%handle, given_or(spargo_plain, mode), array_of(x), array_of(y)), stat)
  end subroutine

  subroutine solve_vector(solver, b, x, report, mode, from_x, stat)
    type(spargo_solver), intent(in) :: solver
    VALUE_TYPE, intent(in), contiguous, target :: b(:)
    VALUE_TYPE, intent(inout), contiguous, target :: x(:)
    type(spargo_report), intent(out), optional :: report
    integer, intent(in), optional :: mode
    logical, intent(in), optional :: from_x
    integer, intent(out), optional :: stat
    type(spargo_report), allocatable :: found(:)
    call solve_arrays(solver, array_of(b), array_of(x), found, mode, from_x, stat)
    if (present(report)) report = found(1)
  end subroutine

  subroutine solve_columns(solver, b, x, reports, mode, from_x, stat)
    type(spargo_solver), intent(in) :: solver
    VALUE_TYPE, intent(in), contiguous, target :: b(:, :)
    VALUE_TYPE, intent(inout), contiguous, target :: x(:, :)
    type(spargo_report), allocatable, intent(out), optional :: reports(:)
    integer, intent(in), optional :: mode
    logical, intent(in), optional :: from_x
    integer, intent(out), optional :: stat
    type(spargo_report), allocatable :: found(:)
    call solve_arrays(solver, array_of(b), array_of(x), found, mode, from_x, stat)
    if (present(reports)) call move_alloc(found, reports)
  end subroutine

  subroutine substitute_vector(factors, b, x, mode, stat)
    type(spargo_factors), intent(in) :: factors
    VALUE_TYPE, intent(in), contiguous, target :: b(:)
    VALUE_TYPE, intent(inout), contiguous, target :: x(:)
    integer, intent(in), optional :: mode
    integer, intent(out), optional :: stat
    call conclude(c_factors_solve(factors%handle, given_or(spargo_plain, mode), array_of(b), array_of(x)), stat)
  end subroutine

  subroutine substitute_columns(factors, b, x, mode, stat)
    type(spargo_factors), intent(in) :: factors
    VALUE_TYPE, intent(in), contiguous, target :: b(:, :)
    VALUE_TYPE, intent(inout), contiguous, target :: x(:, :)
    integer, intent(in), optional :: mode
    integer, intent(out), optional :: stat
    call conclude(c_factors_solve(factors%handle, given_or(spargo_plain, mode), array_of(b), array_of(x)), stat)
  end subroutine

  ! Each array of a batch has a column for each system.

  subroutine update_batch(batch, values, stat)
    type(spargo_batch), intent(inout) :: batch
    VALUE_TYPE, intent(in), contiguous, target :: values(:, :)
    integer, intent(out), optional :: stat
    call conclude(c_batch_update(batch%handle, array_of(values)), stat)
  end subroutine

  ! With no values it takes those of the update.
  subroutine solve_batch(batch, b, x, values, reasons, mode, stat)
    type(spargo_batch), intent(in) :: batch
    VALUE_TYPE, intent(in), contiguous, target :: b(:, :)
    VALUE_TYPE, intent(inout), contiguous, target :: x(:, :)
    VALUE_TYPE, intent(in), contiguous, target, optional :: values(:, :)
    integer, allocatable, intent(out), optional :: reasons(:)
    integer, intent(in), optional :: mode
    integer, intent(out), optional :: stat
    type(c_array), target :: given
    type(c_ptr) :: address
    address = c_null_ptr
    if (present(values)) then
      given = array_of(values)
      address = c_loc(given)
    end if
    call solve_batch_arrays(batch, array_of(b), array_of(x), address, reasons, mode, stat)
  end subroutine
