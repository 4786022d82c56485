! passes: keep-resident
! options: --more-device-memory
! expect: applied
! remark: KR102
! has: if \(steps >= 1\) then
subroutine s(m, steps)
  implicit none
  integer :: m, steps, k, i
  real, pointer :: a(:)
  real :: b(9000), c(9000)
  allocate(a(m), source=1.0)
  b = 2
  do k = 1, steps
    !$omp target map(tofrom: a(1:m/steps))
    a(k) = a(k) + 1
    !$omp end target
    !$omp target map(tofrom: a(1:m/steps))
    a(k) = a(k) + 1
    !$omp end target
    b(k) = k
    !$omp target teams distribute parallel do &
    !$omp& map(tofrom: b, c)
    do i = 1, 9000
      c(i) = b(i)
    end do
    !$omp target exit data map(always, from: b, c)
  end do
  print *, sum(a), sum(c)
end subroutine

call s(9000, 3)
end
