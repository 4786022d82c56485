! What the offload guards of s2s ask at run time. Compile it with the program's OpenMP flags.
! All procedures are recursive, so that no flag makes their locals static.
module s2s_offload
  use, intrinsic :: iso_c_binding
  !$ use omp_lib, only: omp_get_default_device, omp_get_num_devices
  implicit none
  private
  public :: s2s_min, s2s_max, s2s_size, s2s_object_size, s2s_trips, s2s_pays
  public :: s2s_on_device, s2s_object_on_device, s2s_any_on_device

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
    type(*), intent(in), optional :: x(..)
    integer, intent(in), optional :: dim
    s2s_size = 0
    if (.not. present(x)) return
    s2s_size = dble(size(x, kind=c_intptr_t))
    if (present(dim)) s2s_size = dble(size(x, dim, kind=c_intptr_t))
    s2s_size = max(s2s_size, 0d0)
  end function

  ! The same for a derived type, which type(*) does not accept if it has bound procedures.
  pure recursive double precision function s2s_object_size(x, dim)
    class(*), intent(in), optional :: x(..)
    integer, intent(in), optional :: dim
    s2s_object_size = 0
    if (present(x)) s2s_object_size = s2s_size(x, dim)
  end function

  ! How often a loop runs in all, if it is entered `entries` times and its index has `distance`
  ! to go. The cap keeps every sum finite.
  pure recursive double precision function s2s_trips(entries, distance, step)
    double precision, intent(in) :: entries, distance, step
    s2s_trips = 0
    if (abs(step) > 0) s2s_trips = min(entries * max(aint(distance / step + 1), 0d0), 1d30)
  end function

  ! Whether the device saves more than its launch and copies cost. The last four are nanoseconds:
  ! saved on an operation, taken by one on a lone device thread, by the launch, and by a byte.
  pure recursive logical function s2s_pays(work, width, bytes, saved, alone, launch, byte)
    double precision, intent(in) :: work, width, bytes, saved, alone, launch, byte
    s2s_pays = work * (saved - alone / max(width, 1d0)) > launch + byte * bytes
  end function

  ! Whether the first element of x is mapped. What is empty, absent or unallocated is not.
  recursive logical function s2s_on_device(x, device)
    type(*), intent(in), target, optional :: x(..)
    class(*), intent(in), optional :: device  ! an integer of any kind
    s2s_on_device = .false.
    if (.not. present(x)) return
    if (size(x, kind=c_intptr_t) > 0) s2s_on_device = is_mapped(c_loc(x), 0_c_intptr_t, device)
  end function

  recursive logical function s2s_object_on_device(x, device)
    class(*), intent(in), target, optional :: x(..)
    class(*), intent(in), optional :: device  ! an integer of any kind
    s2s_object_on_device = .false.
    if (present(x)) s2s_object_on_device = s2s_on_device(x, device)
  end function

  ! Whether a part of x, with elements of `bits` bits, is mapped. OpenMP can only be asked
  ! about one address at a time, so this tries both ends and evenly spaced elements between:
  ! all of a small array, and enough of a large one to find any 1024 in a row.
  recursive logical function s2s_any_on_device(x, bits)
    type(*), intent(in), target :: x(..)
    integer, intent(in) :: bits
    integer(c_intptr_t) :: last, gaps, k
    last = size(x, kind=c_intptr_t) - 1
    if (.not. is_contiguous(x)) last = min(last, 0_c_intptr_t)
    gaps = min(last, max(last / 1024 + 1, 1024_c_intptr_t))
    s2s_any_on_device = .true.
    do k = 0, gaps
      if (is_mapped(c_loc(x), last * k / max(gaps, 1_c_intptr_t) * (bits / 8))) return
    end do
    s2s_any_on_device = .false.
  end function

  recursive logical function is_mapped(base, offset, device)
    type(c_ptr), value :: base
    integer(c_intptr_t), intent(in) :: offset
    class(*), intent(in), optional :: device  ! an integer of any kind
    procedure(presence_test), pointer :: is_present
    integer(c_int) :: number, devices
    number = 0
    devices = 0
    !$ number = omp_get_default_device()
    !$ devices = omp_get_num_devices()
    if (present(device)) number = device_number(device)
    is_mapped = devices > 0 .and. number /= devices
    if (.not. is_mapped .or. number < 0 .or. number > devices) return
    ! Where nobody can be asked, the data may be on the device.
    if (.not. c_associated(presence_routine())) return
    call c_f_procpointer(presence_routine(), is_present)
    is_mapped = is_present(transfer(base, offset) + offset, number) /= 0
  end function

  pure recursive integer(c_int) function device_number(device)
    class(*), intent(in) :: device
    device_number = -1
    select type (device)
    type is (integer(c_int8_t))
      device_number = device
    type is (integer(c_int16_t))
      device_number = device
    type is (integer(c_int32_t))
      device_number = device
    type is (integer(c_int64_t))
      device_number = int(device, c_int)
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
