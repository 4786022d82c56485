! passes: share-arrays
! options: --offload --min-compute 0
! flags: -fcheck=all
! expect: applied
! launches: 1
! The guard may not touch an array that no iteration reaches.
program main
  implicit none
  real, allocatable :: t(:,:), q(:,:)
  logical :: moist
  integer :: i, j, trip
  allocate(t(80,80), source=1.0)
  do trip = 1, 2
    moist = trip == 2
    if (moist) allocate(q(80,80), source=3.0)
    do concurrent (j=1:80, i=1:80)
      t(i,j) = 2*t(i,j)
      if (moist) t(i,j) = t(i,j) + q(i,j)
    end do
  end do
  print *, sum(t)
end program
