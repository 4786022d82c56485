! Kernels as they are written for compilers that need no simd. The argument is the arrays' side.
! Prints, for each: its name, the best seconds, and a checksum.
program kernels
  use omp_lib
  implicit none
  character(*), parameter :: names(4) = ["triad   ", "rows    ", "dot     ", "no_teams"]
  character(20) :: word
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  real(8) :: s, best, start
  integer :: n, i, j, kernel, round
  logical :: on_host

  call get_command_argument(1, word)
  read(word, *) n
  allocate(a(n, n), b(n, n), c(n, n), source=1d0)
  !$omp target data map(to: a, b, c)
  do kernel = 1, 4
    best = huge(best)
    do round = 1, 5
      s = 0
      start = omp_get_wtime()
      select case (kernel)
      case (1)
        !$omp target teams distribute parallel do collapse(2)
        do j = 1, n
          do i = 1, n
            a(i, j) = b(i, j) + 3*c(i, j)
          end do
        end do
      case (2)
        !$omp target teams distribute parallel do
        do j = 2, n - 1
          do i = 2, n - 1
            a(i, j) = b(i-1, j) + b(i+1, j) + b(i, j-1) + 2*b(i, j+1)
          end do
        end do
      case (3)
        !$omp target teams distribute parallel do collapse(2) reduction(+: s) map(tofrom: s)
        do j = 1, n
          do i = 1, n
            s = s + a(i, j)*b(i, j)
          end do
        end do
      case (4)
        !$omp target parallel do
        do j = 1, n/16
          do i = 1, n
            a(i, j) = 7*b(i, j)
          end do
        end do
      end select
      best = min(best, omp_get_wtime() - start)
    end do
    !$omp target update from(a)
    print '(a, 2es24.15)', names(kernel), best, s + sum(a)
  end do
  !$omp end target data
  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  print '(a)', trim(merge("host  ", "device", on_host))
end program
