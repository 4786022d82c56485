! Each kernel is changed, and the program prints the same.
module kernels
  implicit none
contains
  pure real(8) function twice(x)
    !$omp declare target
    real(8), intent(in) :: x
    real(8) :: both(2)
    both = x
    twice = both(1) + both(2)
  end function

  subroutine run(a, b, n, m)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: a(n, m), b(n, m)
    real(8) :: t, s, top, pair(2)
    integer :: i, j, k, at
    integer(8) :: long
    logical :: all_positive

    i = -1
    j = -2
    s = 0
    !$omp target teams distribute parallel do collapse(2) private(t, pair) reduction(+: s) map(s)
    do j = 1, m
      do i = 1, n
        pair = [i, j]
        t = 0
        do k = 1, 2
          t = t + pair(k)
        end do
        a(i, j) = twice(t)
        s = s + t
      end do
    end do
    print *, i, j, s, sum(a)

    !$omp target teams distribute parallel do simd collapse(2) private(t, k, at) reduction(+: s) map(s)
    do k = 1, m
      do at = 1, n
        t = a(at, k) + at
        b(at, k) = t
        s = s + t
      end do
    end do
    !$omp end target teams distribute parallel do simd
    print *, s, sum(b)

    top = 0
    all_positive = .true.
    !$omp target parallel do reduction(max: top) reduction(.and.: all_positive) map(top, all_positive)
    columns: do j = 1, m
      do i = 2, n
        a(i, j) = a(i, j) + a(i - 1, j)
      end do
      if (j == 3) cycle columns
      top = max(top, a(n, j))
      all_positive = all_positive .and. a(n, j) > 0
    end do columns
    !$omp end target parallel do
    print *, j, top, all_positive

    s = 0
    !$omp target map(s)
    !$omp parallel private(t)
    !$omp do reduction(+: s)
    do j = 1, m
      do i = 1, n
        t = a(i, j) - j
        b(i, j) = t
        s = s + t
      end do
    end do
    !$omp do
    do j = 1, m
      t = b(1, j)
      a(1, j) = t*t
    end do
    !$omp end do
    !$omp end parallel
    !$omp end target
    print *, s, sum(a), sum(b)

    !$omp target
    do j = 1, m
      do i = 1, n
        at = n + 1 - i
        b(at, j) = a(i, j)
      end do
    end do
    !$omp end target
    print *, b(2, 2)

    !$omp target teams distribute default(none) shared(a, n)
    do i = 1, n
      a(i, 2) = i
    end do
    !$omp target
    !$omp parallel do
    do long = 1, n
      a(long, 3) = a(long, 2)
    end do
    !$omp end target
    print *, sum(a)
  end subroutine
end module

program main
  use kernels
  real(8) :: a(70, 45), b(70, 45)
  call run(a, b, 70, 45)
end program
