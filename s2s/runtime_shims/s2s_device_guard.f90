! What the offload guards of s2s ask at run time. Compile it with the program's OpenMP flags.
! It keeps to Fortran 2008, which has no assumed rank: s2s_2d(x) and the like describe the data.
! All procedures are recursive, so that no flag makes their locals static.
module s2s_device_guard
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_f_procpointer, c_funptr, c_int, &
    c_int8_t, c_int16_t, c_int32_t, c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_funptr, &
    c_null_ptr, c_ptr, c_size_t, c_sizeof
  !$ use omp_lib, only: omp_get_default_device, omp_get_num_devices
  implicit none
  private
  public :: s2s_min, s2s_max, s2s_size, s2s_count, s2s_trips, s2s_pays
  public :: s2s_offloads, s2s_on_device, s2s_any_on_device, s2s_mappable, s2s_apart, s2s_dense
  public :: s2s_0d, s2s_1d, s2s_2d, s2s_3d, s2s_4d, s2s_5d, s2s_6d, s2s_7d

  type :: storage
    integer(c_intptr_t) :: first = 0  ! 0: it is empty, absent or unallocated
    integer(c_intptr_t) :: extents(7) = 1
  end type

  ! A host-only build with flang has no omp_target_is_present to link to, so it is looked up.
  abstract interface
    integer(c_int) function presence_test(address, device) bind(c)
      import
      integer(c_intptr_t), value :: address
      integer(c_int), value :: device
    end function
  end interface
  interface
    type(c_funptr) function dlsym(library, name) bind(c)
      import
      type(c_ptr), value :: library
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function memcpy(to, from, bytes) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
  end interface

contains

  ! These three stand in for intrinsics, whose names a program may use for something else.
  pure recursive double precision function s2s_min(a, b)
    double precision, intent(in) :: a, b
    s2s_min = min(a, b)
  end function

  pure recursive double precision function s2s_max(a, b)
    double precision, intent(in) :: a, b
    s2s_max = max(a, b)
  end function

  pure recursive double precision function s2s_size(x, dim)
    type(storage), intent(in) :: x
    integer, intent(in), optional :: dim
    s2s_size = dble(product(x%extents))
    if (present(dim)) s2s_size = dble(x%extents(dim))
  end function

  ! How often a loop runs in all, if it is entered `entries` times and its index has `distance`
  ! to go. The cap keeps every sum finite.
  pure recursive double precision function s2s_trips(entries, distance, step)
    double precision, intent(in) :: entries, distance, step
    s2s_trips = 0
    if (abs(step) > 0) s2s_trips = min(entries * max(aint(distance / step + 1), 0d0), 1d30)
  end function

  ! The trips of a loop with n to do: none if that is negative.
  pure recursive double precision function s2s_count(n)
    class(*), intent(in) :: n
    s2s_count = s2s_trips(1d0, value_of(n) - 1, 1d0)
  end function

  ! Whether the device saves more than its launch and copies cost. `width` iterations can run at
  ! once. The last four are nanoseconds: saved on an operation, taken by one on a lone device
  ! thread, by the launch, and by a byte. Those of the default profile may be left out.
  pure recursive logical function s2s_pays(work, width, bytes, saved, alone, launch, byte)
    double precision, intent(in) :: work, bytes
    double precision, intent(in), optional :: width, saved, alone, launch, byte
    double precision :: gain
    gain = or_else(saved, 0.18d0)
    if (present(width)) gain = gain - or_else(alone, 5d0) / max(width, 1d0)
    s2s_pays = work * gain > or_else(launch, 1100000d0) + or_else(byte, 0.11d0) * bytes
  end function

  ! Whether a region goes to the device: if some of its data is there, or else if it has `least`
  ! work, or, without that, if it pays.
  recursive logical function s2s_offloads(data, work, least, width, bytes, saved, alone, launch, &
      byte, device)
    type(storage), intent(in) :: data(:)
    double precision, intent(in) :: work
    double precision, intent(in), optional :: least, width, bytes, saved, alone, launch, byte
    class(*), intent(in), optional :: device  ! an integer of any kind
    if (present(least)) then
      s2s_offloads = work >= least
    else
      s2s_offloads = s2s_pays(work, width, bytes, saved, alone, launch, byte)
    end if
    if (.not. s2s_offloads) s2s_offloads = s2s_on_device(data, device)
  end function

  ! Whether the first element of any of them is mapped.
  recursive logical function s2s_on_device(x, device)
    type(storage), intent(in) :: x(:)
    class(*), intent(in), optional :: device  ! an integer of any kind
    integer :: k
    s2s_on_device = .false.
    do k = 1, size(x)
      if (x(k)%first /= 0) s2s_on_device = is_mapped(x(k)%first, device)
      if (s2s_on_device) return
    end do
  end function

  ! Whether a part of a contiguous x, with elements of `bits` bits, is mapped. OpenMP can only be
  ! asked about one address at a time, so this tries both ends and evenly spaced elements between:
  ! all of a small array, and enough of a large one to find any 1024 in a row.
  recursive logical function s2s_any_on_device(x, bits)
    type(storage), intent(in) :: x
    integer, intent(in) :: bits
    integer(c_intptr_t) :: last, gaps, bytes, k
    bytes = int(bits / 8, c_intptr_t)
    last = product(x%extents) - 1
    gaps = min(last, max(last / 1024 + 1, 1024_c_intptr_t))
    s2s_any_on_device = .true.
    do k = 0, gaps
      if (is_mapped(x%first + last * k / max(gaps, 1_c_intptr_t) * bytes)) return
    end do
    s2s_any_on_device = .false.
  end function

  ! Whether each has elements, and none of those is on the device yet.
  recursive logical function s2s_mappable(x, bits)
    type(storage), intent(in) :: x(:)
    integer, intent(in) :: bits(:)
    integer :: k
    s2s_mappable = all(x%first /= 0)
    do k = 1, size(x)
      if (s2s_mappable) s2s_mappable = .not. s2s_any_on_device(x(k), bits(k))
    end do
  end function

  ! Whether two contiguous arrays have no byte in common. Others cannot be mapped one by one.
  pure recursive logical function s2s_apart(x, x_bits, y, y_bits)
    type(storage), intent(in) :: x, y
    integer, intent(in) :: x_bits, y_bits
    s2s_apart = x%first == 0 .or. y%first == 0 &
      .or. y%first - x%first >= product(x%extents) * int(x_bits / 8, c_intptr_t) &
      .or. x%first - y%first >= product(y%extents) * int(y_bits / 8, c_intptr_t)
  end function

  ! Whether the first and the last element of an array lie as far apart as they do without gaps.
  recursive logical function s2s_dense(first, last, elements, bits)
    class(*), intent(in), target :: first, last
    integer(selected_int_kind(18)), intent(in) :: elements
    integer, intent(in) :: bits
    integer(c_intptr_t) :: start
    start = address(first)
    s2s_dense = address(last) - start == (elements - 1) * int(bits / 8, c_intptr_t)
  end function

  ! These are not generic, as that would rule out absent and unallocated data.
  recursive type(storage) function s2s_0d(x) result(it)
    class(*), intent(in), target, optional :: x
    if (present(x)) it%first = address(x)
    if (it%first == 0) it%extents = 0
  end function

  recursive type(storage) function s2s_1d(x) result(it)
    class(*), intent(in), target, optional :: x(:)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:1) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1))
  end function

  recursive type(storage) function s2s_2d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:2) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1))
  end function

  recursive type(storage) function s2s_3d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:3) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1, 1))
  end function

  recursive type(storage) function s2s_4d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :, :, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:4) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1, 1, 1))
  end function

  recursive type(storage) function s2s_5d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :, :, :, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:5) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1, 1, 1, 1))
  end function

  recursive type(storage) function s2s_6d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :, :, :, :, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:6) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1, 1, 1, 1, 1))
  end function

  recursive type(storage) function s2s_7d(x) result(it)
    class(*), intent(in), target, optional :: x(:, :, :, :, :, :, :)
    if (.not. present(x)) it%extents = 0
    if (present(x)) it%extents(:7) = shape(x, c_intptr_t)
    if (all(it%extents > 0)) it%first = address(x(1, 1, 1, 1, 1, 1, 1))
  end function

  ! c_loc takes nothing polymorphic. A pointer starts with its address, which is checked here.
  recursive integer(c_intptr_t) function address(x)
    class(*), target :: x
    type :: holder
      class(*), pointer :: it
    end type
    type(holder), target :: held
    integer(c_int), target :: known
    held%it => known
    if (word_at(c_loc(held)) /= transfer(c_loc(known), address)) &
      error stop "s2s: the guards cannot find addresses with this compiler"
    held%it => x
    address = word_at(c_loc(held))
  end function

  ! flang -pedantic warns of `transfer` from a pointer, and the optimiser may move a plain read.
  recursive integer(c_intptr_t) function word_at(place)
    type(c_ptr), value :: place
    integer(c_intptr_t), target :: word
    word = 0
    place = memcpy(c_loc(word), place, c_sizeof(word))
    word_at = word
  end function

  recursive logical function is_mapped(at, device)
    integer(c_intptr_t), intent(in) :: at
    class(*), intent(in), optional :: device  ! an integer of any kind
    procedure(presence_test), pointer :: is_present
    integer(c_int) :: number, devices
    number = 0
    devices = 0
    !$ number = omp_get_default_device()
    !$ devices = omp_get_num_devices()
    if (present(device)) number = int(value_of(device), c_int)
    is_mapped = devices > 0 .and. number /= devices
    if (.not. is_mapped .or. number < 0 .or. number > devices) return
    ! Where nobody can be asked, the data may be on the device.
    if (.not. c_associated(presence_routine())) return
    call c_f_procpointer(presence_routine(), is_present)
    is_mapped = is_present(at, number) /= 0
  end function

  pure recursive double precision function or_else(given, otherwise)
    double precision, intent(in), optional :: given
    double precision, intent(in) :: otherwise
    or_else = otherwise
    if (present(given)) or_else = given
  end function

  ! A number of another kind counts as large, which leaves the region to the device.
  pure recursive double precision function value_of(number)
    class(*), intent(in) :: number
    value_of = 1d9
    select type (number)
    type is (integer(c_int8_t))
      value_of = dble(number)
    type is (integer(c_int16_t))
      value_of = dble(number)
    type is (integer(c_int32_t))
      value_of = dble(number)
    type is (integer(c_int64_t))
      value_of = dble(number)
    type is (double precision)
      value_of = number
    end select
  end function

  ! With no handle, dlsym also searches what this library was linked with, however it was loaded.
  recursive type(c_funptr) function presence_routine()
    type(c_funptr), save :: routine = c_null_funptr
    !$omp threadprivate(routine)
    if (.not. c_associated(routine)) &
      routine = dlsym(c_null_ptr, "omp_target_is_present" // c_null_char)
    presence_routine = routine
  end function
end module
