! Device buffers for the private arrays that s2s has moved off the stack.
!
! A buffer is host memory that stays mapped, so a kernel finds it through an ordinary map clause,
! on the device or after falling back to the host. Where the kernel runs on the device, the host's
! pages are never touched. Buffers are kept for later launches.
!
! The procedures are recursive so that each thread has its own locals under -fno-automatic.
module s2s_spill_buffers
  use, intrinsic :: iso_c_binding, only: c_associated, c_int, c_int8_t, c_loc, c_null_ptr, &
    c_ptr, c_size_t, s2s_spill_point => c_f_pointer, s2s_spill_kind => c_int64_t, &
    long => c_int64_t, double => c_double
  use, intrinsic :: iso_fortran_env, only: compiler_options, compiler_version, error_unit
  !$ use omp_lib
  implicit none
  private
  public :: s2s_spill_buffer, s2s_spill_enter, s2s_spill_acquire, s2s_spill_release
  public :: s2s_spill_point, s2s_spill_kind
  public :: s2s_spill_slot, s2s_spill_team, s2s_spill_thread, s2s_spill_lane

  integer, parameter :: alignment = 128, default_mib = 1024, most_teams = 1024
  logical, parameter :: is_gcc = index(compiler_version(), 'GCC') == 1
  integer, parameter :: gpu_threads = merge(8, 128, is_gcc)  ! under GCC each is a warp
  logical, parameter :: has_static_locals = index(compiler_options(), '-fno-automatic') > 0 .or. &
    index(compiler_options(), '-fmax-stack-var-size=0') > 0

  type :: s2s_spill_buffer
    integer :: teams = 0, threads = 0  ! the launch must stay within these
    integer(long) :: slots = 0, capacity = 0
    type(c_ptr), allocatable :: parts(:)  ! one for each array
    integer(long), allocatable :: shapes(:, :)  ! of each, as elements by slots
    integer(c_int) :: device = 0
    logical :: in_use = .false.
    integer(c_int8_t), pointer, contiguous :: bytes(:) => null()
    type(c_ptr) :: device_memory = c_null_ptr
    type(s2s_spill_buffer), pointer :: older => null()
  end type

  type :: turn
    type(c_ptr) :: variable = c_null_ptr
    !$ integer(omp_lock_kind) :: lock
    type(turn), pointer :: older => null()
  end type

  ! Iterations that run together under safelen(32) get different lanes.
  interface s2s_spill_lane
    module procedure lane_of_int, lane_of_long
  end interface

  type(s2s_spill_buffer), pointer :: newest => null()
  type(turn), pointer :: newest_turn => null()

contains

  recursive integer(long) function s2s_spill_team()
    !$omp declare target
    s2s_spill_team = 0
    !$ s2s_spill_team = omp_get_team_num()
  end function

  recursive integer(long) function s2s_spill_thread()
    !$omp declare target
    s2s_spill_thread = 0
    !$ s2s_spill_thread = omp_get_thread_num()
  end function

  recursive integer(long) function s2s_spill_slot(threads)
    !$omp declare target
    integer, value :: threads
    s2s_spill_slot = s2s_spill_team()*threads + s2s_spill_thread()
  end function

  recursive pure integer(long) function lane_of_long(iteration)
    !$omp declare target
    integer(long), value :: iteration
    lane_of_long = iand(iteration, 31_long)
  end function

  recursive pure integer(long) function lane_of_int(iteration)
    !$omp declare target
    integer(c_int), value :: iteration
    lane_of_int = iand(iteration, 31_c_int)
  end function

  ! Under -fno-automatic, threads that make the same launch share its variables, of which `own` is
  ! one. Then they take turns, until s2s_spill_release.
  recursive subroutine s2s_spill_enter(own)
    integer(long), target :: own
    type(turn), pointer :: found
    found => turn_of(c_loc(own))
    !$ call omp_set_lock(found%lock)
  end subroutine

  recursive function turn_of(variable) result(found)
    type(c_ptr), intent(in) :: variable
    type(turn), pointer :: found
    !$omp critical (s2s_spill_pool)
    found => newest_turn
    do while (associated(found))
      if (c_associated(found%variable, variable)) exit
      found => found%older
    end do
    if (.not. associated(found)) then
      allocate (found)
      found%variable = variable
      !$ call omp_init_lock(found%lock)
      found%older => newest_turn
      newest_turn => found
    end if
    !$omp end critical (s2s_spill_pool)
  end function

  ! A buffer on `device` that no other launch holds. For each thread it has `elements(i)` values
  ! of `bits(i)` bits, where one width may stand for all. `least_threads` is the largest
  ! num_threads clause. `aliases` is given if the kernel names its slots with `associate` or a
  ! pointer: how many lanes of a thread do so. It has no more slots than a loop of `trips` can use.
  recursive function s2s_spill_acquire(kernel, elements, bits, teams, threads, least_threads, &
      device, aliases, trips) result(buffer)
    character(*), intent(in) :: kernel
    integer(long), intent(in) :: elements(:)
    integer, intent(in) :: bits(:)
    integer, intent(in), optional :: teams, threads, least_threads, device, aliases
    class(*), intent(in), optional :: trips  ! an integer of any kind
    type(s2s_spill_buffer), pointer :: buffer
    real(double) :: bytes
    integer(long) :: offset, counts(size(elements)), widths(size(elements))
    integer :: chosen, i

    chosen = 0
    !$ chosen = omp_get_default_device()
    buffer => claim(int(or_else(device, chosen), c_int))
    counts = max(elements, 1_long)
    widths = [(int(bits(min(i, size(bits)))/8, long), i = 1, size(counts))]
    bytes = max(1.0_double, sum(real(counts, double)*real(widths, double)))
    if (min(or_else(teams, 1), or_else(threads, 1)) < 1) then
      write (error_unit, '(3a)') 's2s: ', kernel, &
        ': the numbers of teams and threads must be positive'
      error stop 1
    end if
    buffer%teams = or_else(teams, 0)
    buffer%threads = or_else(threads, 0)
    if (has_static_locals .and. present(aliases)) then
      call serialise(buffer, kernel, max(aliases, or_else(least_threads, 1)))
    end if
    call choose_shape(buffer, bytes, most_trips(trips), or_else(least_threads, 1))
    buffer%slots = int(buffer%teams, long)*buffer%threads
    bytes = bytes*real(buffer%slots, double) + real(alignment*(size(elements) + 1), double)
    if (real(buffer%capacity, double) < bytes) call grow(buffer, kernel, bytes)
    if (allocated(buffer%parts)) deallocate (buffer%parts, buffer%shapes)
    allocate (buffer%parts(size(elements)), buffer%shapes(2, size(elements)))
    offset = 0
    do i = 1, size(elements)
      buffer%parts(i) = c_loc(buffer%bytes(offset + 1))
      buffer%shapes(:, i) = [counts(i), buffer%slots]
      offset = offset + (counts(i)*widths(i)*buffer%slots/alignment + 1)*alignment
    end do
  end function

  recursive subroutine s2s_spill_release(buffer, own)
    type(s2s_spill_buffer), intent(inout) :: buffer
    integer(long), target, optional :: own  ! as given to s2s_spill_enter
    type(turn), pointer :: found
    !$omp critical (s2s_spill_pool)
    buffer%in_use = .false.
    !$omp end critical (s2s_spill_pool)
    if (.not. present(own)) return
    found => turn_of(c_loc(own))
    !$ call omp_unset_lock(found%lock)
  end subroutine

  recursive integer function or_else(given, otherwise)
    integer, intent(in), optional :: given
    integer, intent(in) :: otherwise
    or_else = otherwise
    if (present(given)) or_else = given
  end function

  recursive real(double) function most_trips(trips)
    class(*), intent(in), optional :: trips
    most_trips = 2.0_double**62
    if (.not. present(trips)) return
    select type (trips)
    type is (integer(c_int))
      most_trips = real(trips, double)
    type is (integer(long))
      most_trips = real(trips, double)
    end select
  end function

  recursive logical function is_accelerator(device)
    integer(c_int), intent(in) :: device
    integer :: devices
    devices = 0
    !$ devices = omp_get_num_devices()
    is_accelerator = device >= 0 .and. device < devices
  end function

  ! The device's largest idle buffer, or else a new one without memory.
  recursive function claim(device) result(best)
    integer(c_int), intent(in) :: device
    type(s2s_spill_buffer), pointer :: best, each
    best => null()
    !$omp critical (s2s_spill_pool)
    each => newest
    do while (associated(each))
      if (.not. each%in_use .and. each%device == device) then
        if (.not. associated(best)) best => each
        if (each%capacity > best%capacity) best => each
      end if
      each => each%older
    end do
    if (.not. associated(best)) then
      allocate (best)
      best%device = device
      best%older => newest
      newest => best
    end if
    best%in_use = .true.
    !$omp end critical (s2s_spill_pool)
  end function

  ! Static locals leave one alias for all threads, so only one thread may run.
  recursive subroutine serialise(buffer, kernel, least)
    type(s2s_spill_buffer), intent(inout) :: buffer
    character(*), intent(in) :: kernel
    integer, intent(in) :: least
    character(*), parameter :: cause = &
      ': threads would share a private array; compile without -fno-automatic, or rewrite with -p'
    logical, save :: has_warned = .false.

    if (max(buffer%teams, buffer%threads, least) > 1) then
      write (error_unit, '(3a)') 's2s: ', kernel, cause
      error stop 1
    end if
    buffer%teams = 1
    buffer%threads = 1
    !$omp critical (s2s_spill_pool)
    if (.not. has_warned) write (error_unit, '(4a)') 's2s: ', kernel, ' runs on one thread', cause
    has_warned = .true.
    !$omp end critical (s2s_spill_pool)
  end subroutine

  ! Fill in what the program leaves open, so that the buffer stays within its budget.
  recursive subroutine choose_shape(buffer, bytes, trips, least_threads)
    type(s2s_spill_buffer), intent(inout) :: buffer
    real(double), intent(in) :: bytes, trips
    integer, intent(in) :: least_threads
    real(double) :: slots
    integer :: teams, threads

    slots = budget()/bytes
    teams = 1
    threads = 1
    !$ threads = omp_get_max_threads()
    if (is_accelerator(buffer%device)) then
      teams = most_teams
      threads = gpu_threads
    end if
    !$ if (omp_get_max_teams() > 0) teams = omp_get_max_teams()
    !$ if (omp_get_teams_thread_limit() > 0) threads = omp_get_teams_thread_limit()
    if (buffer%threads < 1) then
      buffer%threads = max(least_threads, share(slots, trips, max(1, buffer%teams), threads))
    end if
    if (buffer%teams < 1) buffer%teams = share(slots, trips, buffer%threads, teams)
  end subroutine

  ! How many of `slots` each of `among` gets; no more than it takes to cover `trips`.
  recursive integer function share(slots, trips, among, most)
    real(double), intent(in) :: slots, trips
    integer, intent(in) :: among, most
    real(double) :: each
    each = min(slots, trips + real(among - 1, double))/real(among, double)
    share = int(max(1.0_double, min(each, real(most, double))))
  end function

  recursive real(double) function budget()
    character(32) :: setting
    real(double) :: mib
    integer :: status
    mib = 0
    call get_environment_variable('S2S_SPILL_MIB', setting, status=status)
    if (status == 0) read (setting, *, iostat=status) mib
    if (status /= 0 .or. mib <= 0) mib = default_mib
    budget = mib*1024*1024
  end function

  recursive subroutine grow(buffer, kernel, bytes)
    type(s2s_spill_buffer), intent(inout) :: buffer
    character(*), intent(in) :: kernel
    real(double), intent(in) :: bytes
    integer :: status

    if (associated(buffer%bytes)) then
      if (is_accelerator(buffer%device)) call unmap(buffer)
      deallocate (buffer%bytes)
    end if
    status = 1
    if (bytes < 2.0_double**56) allocate (buffer%bytes(int(bytes, long)), stat=status)
    if (status /= 0) call fail(buffer, kernel, bytes, 'host')
    buffer%capacity = int(bytes, long)
    if (is_accelerator(buffer%device)) then
      if (.not. mapped(buffer)) call fail(buffer, kernel, bytes, 'device')
    end if
  end subroutine

  ! gfortran's `enter data` would also map a pointer on the stack, and leave it mapped. flang cannot
  ! link omp_target_alloc in a host-only build, so there the runtime reports a lack of memory.
  recursive logical function mapped(buffer)
    type(s2s_spill_buffer), intent(inout) :: buffer
    mapped = .true.
    if (is_gcc) then
      !$ buffer%device_memory = omp_target_alloc(int(buffer%capacity, c_size_t), buffer%device)
      mapped = c_associated(buffer%device_memory)
      !$ if (mapped) mapped = 0 == omp_target_associate_ptr(c_loc(buffer%bytes), &
      !$   buffer%device_memory, int(buffer%capacity, c_size_t), 0_c_size_t, buffer%device)
    else
      !$ call enter_data(buffer%bytes, buffer%capacity, buffer%device)
    end if
  end function

  recursive subroutine unmap(buffer)
    type(s2s_spill_buffer), intent(inout) :: buffer
    if (is_gcc) then
      !$ if (omp_target_disassociate_ptr(c_loc(buffer%bytes), buffer%device) == 0) &
      !$   call omp_target_free(buffer%device_memory, buffer%device)
    else
      !$ call exit_data(buffer%bytes, buffer%capacity, buffer%device)
    end if
  end subroutine

  ! With an explicit shape, no descriptor on the stack is left mapped.
  !$ recursive subroutine enter_data(memory, capacity, device)
  !$   integer(long), intent(in) :: capacity
  !$   integer(c_int8_t) :: memory(capacity)
  !$   integer(c_int), intent(in) :: device
    !$omp target enter data map(alloc: memory) device(device)
  !$ end subroutine

  !$ recursive subroutine exit_data(memory, capacity, device)
  !$   integer(long), intent(in) :: capacity
  !$   integer(c_int8_t) :: memory(capacity)
  !$   integer(c_int), intent(in) :: device
    !$omp target exit data map(delete: memory) device(device)
  !$ end subroutine

  recursive subroutine fail(buffer, kernel, bytes, where)
    type(s2s_spill_buffer), intent(in) :: buffer
    character(*), intent(in) :: kernel, where
    real(double), intent(in) :: bytes
    write (error_unit, '(3a,i0,3a,i0,a,i0,a)') 's2s: ', kernel, ': cannot allocate ', &
      int(min(bytes, 2.0_double**62), long), ' bytes of ', where, ' memory for the private arrays of ', &
      buffer%teams, ' teams of ', buffer%threads, &
      ' threads; lower num_teams, thread_limit or S2S_SPILL_MIB'
    error stop 1
  end subroutine

end module
