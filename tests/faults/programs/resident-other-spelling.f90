! passes: keep-resident
! expect: correct
! Each host statement names the array twice, and not alike.
program main
  implicit none
  real(8) :: a(1000), b(1000)
  integer :: i, t
  a = 1; b = 2
  do t = 1, 5
    !$omp target teams distribute parallel do map(tofrom: a)
    do i = 1, 1000
      a(i) = a(i) + i
    end do
    a(1) = A(999)
  end do
  associate (edge => b(990:))
    do t = 1, 5
      !$omp target teams distribute parallel do map(tofrom: b)
      do i = 1, 1000
        b(i) = b(i) + i
      end do
      b(1) = edge(3)
    end do
  end associate
  print *, a(1), b(1)
end program
