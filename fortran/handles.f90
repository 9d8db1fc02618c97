! The handles, and what the calls on them share whatever the type of their values.
module spargo_handles
  use, intrinsic :: iso_fortran_env, only: error_unit
  use spargo_binding
  implicit none

  ! A copy of a handle is the same object, and only one of the two is to be freed.
  type :: spargo_options
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: spargo_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: spargo_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: spargo_factors
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: spargo_batch
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: spargo_report
    logical :: converged = .false.
    integer :: reason = spargo_reason_max_iters
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: residual = 0, relative_residual = 0, setup_seconds = 0, solve_seconds = 0
    character(16) :: method = '', precond = ''
  end type

contains

  ! Why this thread's latest call failed.
  function spargo_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(), letters, [c_length(c_message())])
    allocate (character(size(letters)) :: message)
    call copy_letters(letters, message)
  end function

  subroutine copy_letters(letters, text)
    character(kind=c_char), intent(in) :: letters(:)
    character(*), intent(out) :: text
    integer :: k
    text = ''
    do k = 1, count(letters /= c_null_char)
      text(k:k) = letters(k)
    end do
  end subroutine

  function terminated(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: terminated
    terminated = trim(text)//c_null_char
  end function

  ! As with the statements of the language, a failure stops the program unless there is a `stat`.
  subroutine conclude(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= spargo_ok) then
      write (error_unit, '(2a)') 'spargo: ', spargo_message()
      error stop 1
    end if
  end subroutine

  integer(c_int) function given_or(usual, given)
    integer, intent(in) :: usual
    integer, intent(in), optional :: given
    given_or = usual
    if (present(given)) given_or = given
  end function

  type(c_ptr) function handle_or_null(options)
    type(spargo_options), intent(in), optional :: options
    handle_or_null = c_null_ptr
    if (present(options)) handle_or_null = options%handle
  end function

  ! Makes the options at their first use.
  integer(c_int) function prepare(options) result(status)
    type(spargo_options), intent(inout) :: options
    status = spargo_ok
    if (.not. c_associated(options%handle)) status = c_options_create(options%handle)
  end function

  type(c_array) function array_of_int32(list) result(array)
    integer(c_int32_t), intent(in), target :: list(:)
    array = c_array(c_null_ptr, size(list, kind=c_int64_t), 1, type_int32, 0)
    if (array%rows > 0) array%data = c_loc(list(1))
  end function

  type(c_array) function array_of_int64(list) result(array)
    integer(c_int64_t), intent(in), target :: list(:)
    array = c_array(c_null_ptr, size(list, kind=c_int64_t), 1, type_int64, 0)
    if (array%rows > 0) array%data = c_loc(list(1))
  end function

  subroutine set_array(options, name, value, stat)
    type(spargo_options), intent(inout) :: options
    character(*), intent(in) :: name
    type(c_array), intent(in) :: value
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = prepare(options)
    if (status == spargo_ok) status = c_options_set_array(options%handle, terminated(name), value)
    call conclude(status, stat)
  end subroutine

  subroutine create_matrix(matrix, format, shape, first, second, values, stored, base, device, stat)
    type(spargo_matrix), intent(inout) :: matrix
    integer, intent(in) :: format, shape(2)
    type(c_array), intent(in) :: first, second, values
    integer, intent(in), optional :: stored, base
    character(*), intent(in), optional :: device
    integer, intent(out), optional :: stat
    type(c_layout) :: layout
    type(c_ptr) :: place
    integer(c_int) :: status
    layout = c_layout(shape(1), shape(2), format, given_or(spargo_whole, stored), given_or(1, base))
    place = c_null_ptr
    status = spargo_ok
    if (present(device)) status = c_device_open(terminated(device), place)
    call c_matrix_free(matrix%handle)
    matrix%handle = c_null_ptr
    if (status == spargo_ok) status = c_matrix_create(place, layout, first, second, values, matrix%handle)
    call c_device_free(place)
    call conclude(status, stat)
  end subroutine

  subroutine solve_arrays(solver, b, x, reports, mode, from_x, stat)
    type(spargo_solver), intent(in) :: solver
    type(c_array), intent(in) :: b, x
    type(spargo_report), allocatable, intent(out) :: reports(:)
    integer, intent(in), optional :: mode
    logical, intent(in), optional :: from_x
    integer, intent(out), optional :: stat
    type(c_report), allocatable :: found(:)
    integer(c_int) :: status, start
    integer :: j
    start = 0
    if (present(from_x)) start = merge(1, 0, from_x)
    allocate (found(b%columns), reports(b%columns))
    status = c_solver_solve(solver%handle, given_or(spargo_plain, mode), start, b, x, found)
    call conclude(status, stat)
    if (status /= spargo_ok .and. status /= spargo_not_converged) return
    do j = 1, size(found)
      associate (own => found(j))
        reports(j) = spargo_report(own%reason == spargo_reason_converged, own%reason, own%iterations, &
                                   own%residual, own%relative_residual, own%setup_seconds, own%solve_seconds)
        call copy_letters(own%method, reports(j)%method)
        call copy_letters(own%precond, reports(j)%precond)
      end associate
    end do
  end subroutine

  subroutine solve_batch_arrays(batch, b, x, values, reasons, mode, stat)
    type(spargo_batch), intent(in) :: batch
    type(c_array), intent(in) :: b, x
    type(c_ptr), intent(in) :: values
    integer, allocatable, intent(out), optional :: reasons(:)
    integer, intent(in), optional :: mode
    integer, intent(out), optional :: stat
    integer(c_int), allocatable, target :: found(:)
    type(c_batch_reports) :: reports
    allocate (found(max(b%columns, 1_c_int64_t)), source=spargo_reason_max_iters)
    reports = c_batch_reports(c_loc(found), c_null_ptr, c_null_ptr)
    call conclude(c_batch_solve(batch%handle, given_or(spargo_plain, mode), values, b, x, reports), stat)
    if (present(reasons)) reasons = found(:b%columns)
  end subroutine
end module
