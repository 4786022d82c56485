! passes: keep-resident
! expect: applied
! has: (?s)data map\(tofrom: u\(0:n \+ 1\)\) map\(from: v\(1:n\)\)\n.*data map\(tofrom: v\(1:n\), u\)\n
! The region maps the widest section, under no test of sizes.
program main
  implicit none
  integer :: n, i, t
  real(8), allocatable :: u(:), v(:)
  n = 1000
  allocate(u(0:n + 1), v(0:n + 1))
  u = 5; v = 1; u(0) = 9
  do t = 1, 8
    !$omp target teams distribute parallel do map(to: u(0:n + 1)) map(from: v(1:n))
    do i = 1, n
      v(i) = (u(i - 1) + u(i + 1)) / 2
    end do
    !$omp target teams distribute parallel do map(to: v(1:n)) map(from: u(1:n))
    do i = 1, n
      u(i) = v(i)
    end do
  end do
  print *, sum(u), sum(v)
  do t = 1, 8
    !$omp target teams distribute parallel do map(to: v(1:n)) map(from: u(1:n))
    do i = 1, n
      u(i) = v(i)
    end do
    !$omp target teams distribute parallel do map(to: u) map(from: v(1:n))
    do i = 1, n
      v(i) = (u(i - 1) + u(i + 1)) / 2 + 1
    end do
    u(0) = u(n)
  end do
  print *, sum(u), sum(v)
end program
