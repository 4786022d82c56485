module support
  use omp_lib
  implicit none
  integer, parameter :: n = 8192
  integer(8), parameter :: prime = 9973
  integer(8) :: total = 0
  integer :: flag, one
  integer(4) :: dev = 0
contains
  subroutine start()
    character :: word
    call get_environment_variable('FLAG', word)
    flag = index('1', word)
    one = 1
  end subroutine

  subroutine finish()
    print '(i0)', total
  end subroutine

  subroutine fill(v, count, k)
    integer, intent(in) :: count, k
    @cell, intent(out) :: v(count)
    integer :: i
    do i = 1, count
      v(i) = mod((k + 1_8)*(i + 7), prime)
    end do
  end subroutine

  pure recursive integer(8) function digest(v)
    @cell, intent(in) :: v(:)
    integer :: i
    digest = 0
    do i = 1, size(v)
      digest = digest + v(i)*(mod(i, 61) + 1_8)
    end do
    digest = mod(digest, 1000003_8)
  end function

  ! Print the host's copy, and for each half and device the copy there and its references.
  subroutine show(v)
    use iso_c_binding, only: c_loc
    @cell, target :: v(n)
    integer(4) :: d
    integer :: at, references
    write (*, '(i0)', advance='no') digest(v)
    do d = 0, 1
      do at = 1, n, n/2
        !$omp target update from(v(at:at + n/2 - 1)) device(d)
      end do
      do at = 1, n, n/2
        references = 0
        do while (omp_target_is_present(c_loc(v(at)), d) /= 0)
          !$omp target exit data map(release: v(at:at + n/2 - 1)) device(d)
          references = references + 1
        end do
        if (references > 0) write (*, '(3(a, i0))', advance='no') '/', d, ':', references, ':', digest(v)
      end do
    end do
    print *
  end subroutine
end module
