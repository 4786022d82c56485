! passes: keep-resident
! expect: applied
! has: update to\(cloud\)
! To assign an element of a type without pointers reallocates nothing. To assign the array may.
program main
  implicit none
  type particle
    real :: x, v
  end type
  type(particle), allocatable :: cloud(:), spray(:)
  integer :: i, t
  allocate(cloud(900), spray(900), source=particle(0, 1))
  do t = 1, 12
    !$omp target teams distribute parallel do map(cloud, spray)
    do i = 1, size(cloud)
      cloud(i)%x = cloud(i)%x + i * cloud(i)%v
      spray(i)%x = spray(i)%x + i
    end do
    if (t == 5) cloud(1) = cloud(900)
    if (t == 8) spray = [spray, spray(7)]
  end do
  print *, sum(cloud%x), sum(spray%x)
end program
