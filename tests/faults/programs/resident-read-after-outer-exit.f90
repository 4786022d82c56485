! passes: keep-resident
! expect: applied
! What follows the loop sets all of `a`, but the exit passes that by.
subroutine solve(n)
  implicit none
  integer :: n, i, attempt, step
  real(8) :: a(1000), most
  a = 100
  attempts: do attempt = 1, 2
    print *, maxval(a)
    do step = 1, 8
      most = 0
      !$omp target teams distribute parallel do map(tofrom: a) reduction(max: most)
      do i = 1, n
        a(i) = a(i) / 2
        most = max(most, a(i))
      end do
      if (most < 10) exit attempts
    end do
    a = 50
  end do attempts
  print *, sum(a)
end subroutine

program main
  call solve(1000)
end program
