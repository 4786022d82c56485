! Each kernel as array syntax in a workshare construct, and most also (-DLOOPS) as plain loops.
! The macro KERNELS names the module, so that several builds fit in one program.
module KERNELS
  use fields
  implicit none
  private
  public :: run

contains

  subroutine run(kernel)
    integer, intent(in) :: kernel
    select case (kernel)
    case (1); call copy(n, a, b)
    case (2); call triad(n, a, b, c)
    case (3); call three_columns(long, v, w)
    case (4); call allocatable_axpy()
    case (5); call three_statements(n, a, b, c, d)
    case (6); call stencil(n, a)
    case (7); call sum_of_products(n, b, c)
    case (8); call largest_difference(n, b, c)
    case (9); call masked(n, a, b, c)
    case (10); call indexed(n, a, b)
    case (11); call two_cshifts(n, a, b)
    case (12); call transposed(n, a, b)
    case (13); call matrix_product(min(n, 600), a, b, c)
    case (14); call components(new, old)
    case (15); call assumed_shapes(a, b, c)
    case (16); call short_first(long, v, w)
    case (17); call short_first_assumed(long, v, w)
    case (18); call assumed_shapes(v, w, w)
    case (19); call fill(a)
    case (20); call vector_copy(3*long, x, y)
    case (21); call pointers()
    case (22); call assumed_shapes(v(:,1:1), w(:,1:1), w(:,2:2))
    case (23); call line_shifts(3*long, x, y)
    case (24); call masked_statement(n, a, b)
    end select
  end subroutine

  subroutine triad(n, a, b, c)
    integer :: n, i, j
    real(dp) :: a(n,n), b(n,n), c(n,n)
#ifdef LOOPS
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        a(i,j) = b(i,j) + s*c(i,j)
      end do
    end do
#else
    !$omp parallel workshare
    a = b + s*c
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine three_columns(m, v, w)
    integer :: m, i, j
    real(dp) :: v(m,3), w(m,3)
#ifdef LOOPS
    !$omp parallel private(j)
    do j = 1, 3
      !$omp do
      do i = 1, m
        v(i,j) = v(i,j) + s*w(i,j)
      end do
      !$omp end do nowait
    end do
    !$omp end parallel
#else
    !$omp parallel workshare
    v(1:m,1:3) = v(1:m,1:3) + s*w(1:m,1:3)
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine allocatable_axpy()
    integer :: i
#ifdef LOOPS
    !$omp parallel do
    do i = 1, size(x)
      x(i) = x(i) + s*y(i)
    end do
#else
    !$omp parallel workshare
    x = x + s*y
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine three_statements(n, a, b, c, d)
    integer :: n, i, j
    real(dp) :: a(n,n), b(n,n), c(n,n), d(n,n)
#ifdef LOOPS
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        a(i,j) = b(i,j) + c(i,j)
        d(i,j) = a(i,j)*s
        a(i,j) = d(i,j) - b(i,j)
      end do
    end do
#else
    !$omp parallel workshare
    a = b + c
    d = a*s
    a = d - b
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine stencil(n, a)
    integer :: n, i, j
    real(dp) :: a(n,n)
    real(dp), allocatable :: new(:,:)
#ifdef LOOPS
    allocate(new(n,n))
    !$omp parallel
    !$omp do
    do j = 2, n - 1
      do i = 2, n - 1
        new(i,j) = (a(i,j) + a(i-1,j) + a(i+1,j) + a(i,j-1) + a(i,j+1))*0.2_dp
      end do
    end do
    !$omp do
    do j = 2, n - 1
      a(2:n-1,j) = new(2:n-1,j)
    end do
    !$omp end parallel
#else
    !$omp parallel workshare
    a(2:n-1,2:n-1) = (a(2:n-1,2:n-1) + a(1:n-2,2:n-1) + a(3:n,2:n-1) &
                      + a(2:n-1,1:n-2) + a(2:n-1,3:n))*0.2_dp
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine sum_of_products(n, b, c)
    integer :: n, i, j
    real(dp) :: b(n,n), c(n,n)
#ifdef LOOPS
    total = 0
    !$omp parallel do reduction(+: total)
    do j = 1, n
      do i = 1, n
        total = total + b(i,j)*c(i,j)
      end do
    end do
#else
    !$omp parallel workshare
    total = sum(b*c)
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine largest_difference(n, b, c)
    integer :: n, i, j
    real(dp) :: b(n,n), c(n,n)
#ifdef LOOPS
    total = 0
    !$omp parallel do reduction(max: total)
    do j = 1, n
      do i = 1, n
        total = max(total, abs(b(i,j) - c(i,j)))
      end do
    end do
#else
    !$omp parallel workshare
    total = maxval(abs(b - c))
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine masked(n, a, b, c)
    integer :: n, i, j
    real(dp) :: a(n,n), b(n,n), c(n,n)
#ifdef LOOPS
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        if (b(i,j) > s) then
          a(i,j) = b(i,j)
        else
          a(i,j) = c(i,j)
        end if
      end do
    end do
#else
    !$omp parallel workshare
    where (b > s)
      a = b
    elsewhere
      a = c
    end where
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine indexed(n, a, b)
    integer :: n, i, j
    real(dp) :: a(n,n), b(n,n)
#ifdef LOOPS
    !$omp parallel do
    do j = 1, n
      do i = 1, n
        a(i,j) = b(i,j) + i - j
      end do
    end do
#else
    !$omp parallel workshare
    forall (i = 1:n, j = 1:n) a(i,j) = b(i,j) + i - j
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine two_cshifts(n, a, b)
    integer :: n, i, j, next
    real(dp) :: a(n,n), b(n,n)
#ifdef LOOPS
    !$omp parallel do private(next)
    do j = 1, n
      next = modulo(j, n) + 1
      do i = 1, n - 1
        a(i,j) = b(i+1,j) + b(i,next)
      end do
      a(n,j) = b(1,j) + b(n,next)
    end do
#else
    !$omp parallel workshare
    a = cshift(b, 1, 1) + cshift(b, 1, 2)
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine transposed(n, a, b)
    integer :: n, i, j, i0, j0
    real(dp) :: a(n,n), b(n,n)
#ifdef LOOPS
    !$omp parallel do
    do j0 = 1, n, 32
      do i0 = 1, n, 32
        do j = j0, min(j0 + 31, n)
          do i = i0, min(i0 + 31, n)
            a(i,j) = b(j,i)
          end do
        end do
      end do
    end do
#else
    !$omp parallel workshare
    a = transpose(b)
    !$omp end parallel workshare
#endif
  end subroutine

  ! The loops stand for the intrinsic on one thread, which is what has to be matched.
  subroutine matrix_product(n, a, b, c)
    integer :: n
    real(dp) :: a(n,n), b(n,n), c(n,n)
#ifdef LOOPS
    a = matmul(b, c)
#else
    !$omp parallel workshare
    a = matmul(b, c)
    !$omp end parallel workshare
#endif
  end subroutine

  subroutine components(new, old)
    type(bundle) :: new, old
    !$omp parallel workshare
    new%u(:,:,:) = s*new%u + old%u - old%f + new%f
    !$omp end parallel workshare
  end subroutine

  subroutine assumed_shapes(a, b, c)
    real(dp) :: a(:,:), b(:,:), c(:,:)
    !$omp parallel workshare
    a = b + s*c
    !$omp end parallel workshare
  end subroutine

  subroutine short_first(m, v, w)
    integer :: m
    real(dp) :: v(3,m), w(3,m)
    !$omp parallel workshare
    v = v + s*w
    !$omp end parallel workshare
  end subroutine

  subroutine short_first_assumed(m, v, w)
    integer :: m
    real(dp) :: v(3,m), w(3,m)
    call assumed_shapes(v, w, w)
  end subroutine

  subroutine fill(a)
    real(dp), allocatable :: a(:,:)
    !$omp parallel workshare
    a(:,:) = 0
    !$omp end parallel workshare
  end subroutine

  subroutine vector_copy(m, x, y)
    integer :: m
    real(dp) :: x(m), y(m)
    !$omp parallel workshare
    x(1:m) = y(1:m)
    !$omp end parallel workshare
  end subroutine

  subroutine pointers()
    !$omp parallel workshare
    p = p + s*q
    !$omp end parallel workshare
  end subroutine

  subroutine line_shifts(m, x, y)
    integer :: m
    real(dp) :: x(m), y(m)
    !$omp parallel workshare
    x = cshift(y, 1) - 2*y + cshift(y, -1)
    !$omp end parallel workshare
  end subroutine

  subroutine masked_statement(n, a, b)
    integer :: n
    real(dp) :: a(n,n), b(n,n)
    !$omp parallel workshare
    where (b > s) a = b
    !$omp end parallel workshare
  end subroutine

  ! The yardstick for memory bandwidth, the same in every build.
  subroutine copy(n, a, b)
    integer :: n, i, j
    real(dp) :: a(n,n), b(n,n)
    !$omp parallel do
    do j = 1, n
      !$omp simd
      do i = 1, n
        a(i,j) = b(i,j)
      end do
    end do
  end subroutine
end module
