! Usage: main N ROUNDS CALLS KERNEL... For each kernel and build, prints the best time of one call,
! by the clock and on the CPU, and a checksum of the first.
program main
  use fields
  use own, only: run_own => run
  use s2s, only: run_s2s => run
  use tuned, only: run_tuned => run
  use loops, only: run_loops => run
  use omp_lib, only: omp_get_wtime
  implicit none
  character(*), parameter :: builds(*) = [character(5) :: 'own', 's2s', 'tuned', 'loops']
  integer :: word, kernel, build, round, calls, repeat, edge
  real(dp) :: start, cpu(2), best(2,4), checksum(4)

  n = argument(1)
  calls = argument(3)
  long = n*n/16*5
  allocate(a(n,n), b(n,n), c(n,n), d(n,n), v(long,3), w(long,3), x(3*long), y(3*long))
  call fill(size(b), b, 3); call fill(size(c), c, 5); call fill(size(d), d, 7)
  call fill(size(w), w, 13); call fill(size(y), y, 19)
  edge = nint((n*n/2.0)**(1/3.0))
  allocate(new%u(edge,edge,edge), source=1.0_dp)
  new%f = new%u; old = new
  e = b; f = c; p => e; q => f
  do word = 4, command_argument_count()
    kernel = argument(word)
    do build = 1, 4
      call fill(size(a), a, 23); call fill(size(v), v, 11); call fill(size(x), x, 17)
      call fill(size(e), e, 29); call fill(size(new%u), new%u, 31)
      total = 0
      call run()
      checksum(build) = sum(a) + total + sum(v) + sum(x) + sum(e) + sum(new%u)
    end do
    best = huge(best)
    do round = 1, argument(2)
      do build = 1, 4
        call cpu_time(cpu(1))
        start = omp_get_wtime()
        do repeat = 1, calls
          call run()
        end do
        call cpu_time(cpu(2))
        best(:,build) = min(best(:,build), [omp_get_wtime() - start, cpu(2) - cpu(1)]/calls)
      end do
    end do
    print '(i0, 1x, a, 3es25.15)', (kernel, builds(build), best(:,build), checksum(build), &
      build = 1, 4)
  end do

contains

  integer function argument(number)
    integer, intent(in) :: number
    character(16) :: text
    call get_command_argument(number, text)
    read (text, *) argument
  end function

  subroutine fill(count, values, seed)
    integer, intent(in) :: count, seed
    real(dp), intent(out) :: values(count)
    integer :: i
    !$omp parallel do
    do i = 1, count
      values(i) = modulo(i + seed, 1009)/1009.0_dp
    end do
  end subroutine

  subroutine run()
    select case (build)
    case (1); call run_own(kernel)
    case (2); call run_s2s(kernel)
    case (3); call run_tuned(kernel)
    case (4); call run_loops(kernel)
    end select
  end subroutine
end program
