module old
  implicit none
contains
  subroutine arrays(a, b, m, x, at)
    real :: a(:, :), b(:, :), x
    logical :: m(:, :)
    integer :: at(2), i
    !$omp parallel workshare
    a = 2*b + 1
    !$omp end parallel workshare
    !$omp parallel workshare
    a(2:, :) = a(:size(a, 1) - 1, :)
    !$omp end parallel workshare
    !$omp parallel workshare
    x = minval(a)
    !$omp end parallel workshare
    !$omp parallel workshare
    at = maxloc(b)
    !$omp end parallel workshare
    !$omp parallel
    !$omp workshare
    where (m) a = cshift(b, 1)
    forall (i = 1:size(a, 1)) a(i, i) = sum(b(:, i))
    !$omp end workshare
    !$omp end parallel
  end subroutine

  subroutine bare(a, b)
    real :: a(:, :), b(:, :)
    a = a + b
  end subroutine

  subroutine send()
    real, save :: a(90000), b(90000)
    integer :: i
    do i = 1, 90000
      a(i) = 1
    end do
    do i = 1, 90000
      b(i) = 2
    end do
    !$omp target enter data map(to: a, b)
  end subroutine

  subroutine scale(a, n)
    integer :: n, i
    real :: a(n)
    !$omp target teams distribute parallel do map(tofrom: a)
    do i = 1, n
      a(i) = 2*a(i)
    end do
  end subroutine

  subroutine step(a, n)
    integer :: n, i, t
    real :: a(n)
    do t = 1, 9
      !$omp target teams distribute parallel do map(tofrom: a)
      do i = 1, n
        a(i) = a(i) + 1
      end do
    end do
  end subroutine

  real function deep(k)
    integer :: k, i
    real :: large(50000)
    !$omp declare target
    do i = 1, 50000
      large(i) = i + k
    end do
    deep = large(k)
  end function

  subroutine spill(a)
    real :: a(64)
    integer :: i
    !$omp target teams distribute parallel do map(from: a)
    do i = 1, 64
      a(i) = deep(i)
    end do
  end subroutine

  real function together(k)
    integer :: k, i
    real :: tile(32)
    !$omp declare target
    !$omp parallel do
    do i = 1, 32
      tile(i) = i + k
    end do
    together = tile(k)
  end function

  subroutine hoist(a)
    real :: a(32)
    integer :: i
    !$omp target teams distribute map(from: a)
    do i = 1, 32
      a(i) = together(i)
    end do
  end subroutine
end module
