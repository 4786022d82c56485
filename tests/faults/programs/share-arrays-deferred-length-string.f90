! passes: share-arrays
! expect: untouched
! remark: SA201
! gfortran 12 loses the length of `wanted` in a parallel region.
program main
  implicit none
  character(4) :: element(6000)
  character(:), allocatable :: wanted
  integer :: mass(6000), i
  do i = 1, 6000
    element(i) = merge('Fe', 'O ', mod(i, 3) == 0)
    mass(i) = 1
  end do
  wanted = 'Fe'
  where (element == wanted) mass = 56
  print *, sum(mass)
  forall (i=1:6000, element(i) /= wanted) mass(i) = 16
  print *, sum(mass)
  do concurrent (i=1:6000)
    select case (wanted)
    case ('Fe')
      mass(i) = 2*mass(i)
    end select
  end do
  print *, sum(mass)
end program
