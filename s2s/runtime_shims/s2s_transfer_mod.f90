! The Fortran face of s2s_transfer.c: host-to-device copies on a helper thread.
! It keeps to Fortran 2008, which has no assumed rank.
module s2s_transfer
  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t, c_size_t
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64
  implicit none
  private
  public :: s2s_copy, s2s_map, s2s_update, s2s_issue, s2s_wait, s2s_release, s2s_release_from
  public :: s2s_per_call

  integer(c_int), parameter :: s2s_map = 0, s2s_update = 2, default_device = -huge(0_c_int)

  ! Addresses are integers: a c_ptr here can make that name ambiguous for gfortran's users.
  type, bind(c) :: c_handle
    integer(c_intptr_t) :: start = 0
    integer(c_size_t) :: bytes = 0
    integer(c_intptr_t) :: device = 0  ! an int with its padding, which -fpack-derived would drop
    integer(c_intptr_t) :: pending = 0
  end type

  type :: s2s_copy
    type(c_handle), private :: handle
    logical :: skipped = .false.  ! not contiguous, so left to the program's own directive
  end type

  ! The array has no intent, so that the compiler completes the caller's stores and assumes that
  ! the address is kept.
  interface s2s_issue
    module procedure issue_0, issue_1, issue_2, issue_3, issue_4, issue_5, issue_6, issue_7
  end interface

  interface
    type(c_handle) function issue_bytes(motion, start, bytes, device) bind(c, name="s2s_issue")
      import :: c_handle, c_int, c_intptr_t, c_size_t
      integer(c_int), value :: motion, device
      integer(c_intptr_t), value :: start
      integer(c_size_t), value :: bytes
    end function

    integer(c_intptr_t) function address(x) bind(c, name="s2s_address")
      import :: c_int, c_intptr_t
      integer(c_int), target :: x
      !gcc$ attributes no_arg_check :: x
      !dir$ ignore_tkr x
    end function

    subroutine wait_for(handle) bind(c, name="s2s_wait")
      import :: c_handle
      type(c_handle), intent(inout) :: handle
    end subroutine

    subroutine release(handle) bind(c, name="s2s_release")
      import :: c_handle
      type(c_handle), intent(inout) :: handle
    end subroutine

    subroutine release_from(handle) bind(c, name="s2s_release_from")
      import :: c_handle
      type(c_handle), intent(inout) :: handle
    end subroutine
  end interface

contains

  ! The extent of a procedure's handles. That makes them automatic arrays, which neither `save`
  ! nor -fno-automatic lets calls or threads share.
  pure integer function s2s_per_call()
    s2s_per_call = 1
  end function

  ! `ends` has the address of the last element along each dimension. They tell whether the array
  ! is contiguous, which gfortran's `is_contiguous` does not for a polymorphic one.
  subroutine issue(copy, motion, first, device, extents, ends)
    type(s2s_copy), intent(inout) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: first
    class(*), intent(in), optional :: device
    integer(c_size_t), intent(in) :: extents(:)
    integer(c_intptr_t), intent(in) :: ends(:)
    integer(c_size_t) :: bytes
    integer :: k

    bytes = storage_size(first, c_size_t) / 8
    select type (first)
    type is (character(*))
      bytes = len(first, c_size_t)
    end select
    do k = 1, size(extents)
      copy%skipped = ends(k) - address(first) /= (extents(k) - 1) * bytes
      if (copy%skipped) return
      bytes = bytes * extents(k)
    end do
    copy%handle = issue_bytes(motion, address(first), bytes, number_of(device))
  end subroutine

  integer(c_int) function number_of(device)
    class(*), intent(in), optional :: device
    number_of = default_device
    if (.not. present(device)) return
    select type (device)
    type is (integer(int8))
      number_of = int(device, c_int)
    type is (integer(int16))
      number_of = int(device, c_int)
    type is (integer(int32))
      number_of = int(device, c_int)
    type is (integer(int64))
      number_of = int(device, c_int)
    end select
  end function

  subroutine issue_0(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a
    class(*), intent(in), optional :: device
    call issue(copy, motion, a, device, [1_c_size_t], [address(a)])
  end subroutine

  subroutine issue_1(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(1)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1), device, n, &
      [address(a(n(1)))])
  end subroutine

  subroutine issue_2(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(2)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1), device, n, &
      [address(a(n(1), 1)), address(a(1, n(2)))])
  end subroutine

  subroutine issue_3(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(3)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1, 1), device, n, &
      [address(a(n(1), 1, 1)), address(a(1, n(2), 1)), address(a(1, 1, n(3)))])
  end subroutine

  subroutine issue_4(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :, :, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(4)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1, 1, 1), device, n, &
      [address(a(n(1), 1, 1, 1)), address(a(1, n(2), 1, 1)), address(a(1, 1, n(3), 1)), &
       address(a(1, 1, 1, n(4)))])
  end subroutine

  subroutine issue_5(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :, :, :, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(5)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1, 1, 1, 1), device, n, &
      [address(a(n(1), 1, 1, 1, 1)), address(a(1, n(2), 1, 1, 1)), &
       address(a(1, 1, n(3), 1, 1)), address(a(1, 1, 1, n(4), 1)), &
       address(a(1, 1, 1, 1, n(5)))])
  end subroutine

  subroutine issue_6(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :, :, :, :, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(6)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1, 1, 1, 1, 1), device, n, &
      [address(a(n(1), 1, 1, 1, 1, 1)), address(a(1, n(2), 1, 1, 1, 1)), &
       address(a(1, 1, n(3), 1, 1, 1)), address(a(1, 1, 1, n(4), 1, 1)), &
       address(a(1, 1, 1, 1, n(5), 1)), address(a(1, 1, 1, 1, 1, n(6)))])
  end subroutine

  subroutine issue_7(copy, motion, a, device)
    type(s2s_copy), intent(out) :: copy
    integer(c_int), intent(in) :: motion
    class(*), target :: a(:, :, :, :, :, :, :)
    class(*), intent(in), optional :: device
    integer(c_size_t) :: n(7)
    n = shape(a, c_size_t)
    if (all(n > 0)) call issue(copy, motion, a(1, 1, 1, 1, 1, 1, 1), device, n, &
      [address(a(n(1), 1, 1, 1, 1, 1, 1)), address(a(1, n(2), 1, 1, 1, 1, 1)), &
       address(a(1, 1, n(3), 1, 1, 1, 1)), address(a(1, 1, 1, n(4), 1, 1, 1)), &
       address(a(1, 1, 1, 1, n(5), 1, 1)), address(a(1, 1, 1, 1, 1, n(6), 1)), &
       address(a(1, 1, 1, 1, 1, 1, n(7)))])
  end subroutine

  recursive subroutine s2s_wait(copy, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    type(s2s_copy), intent(inout) :: copy
    type(s2s_copy), intent(inout), optional :: b, c, d, e, f, g, h, i, j, k, l, m, n, o, p
    call wait_for(copy%handle)
    if (present(b)) call s2s_wait(b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  end subroutine

  subroutine s2s_release(copy)
    type(s2s_copy), intent(inout) :: copy
    call release(copy%handle)
  end subroutine

  subroutine s2s_release_from(copy)
    type(s2s_copy), intent(inout) :: copy
    call release_from(copy%handle)
  end subroutine
end module
