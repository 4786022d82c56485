! passes: workshare
! expect: correct
! The caller maps half of each array, and the region knows them by other names.
module m
contains
  subroutine smooth(x,y,lo,hi)
    real(8) :: x(100),y(100)
    integer :: lo,hi
    !$omp target
    !$omp parallel workshare
    y(lo+1:hi-1)=x(lo:hi-2)+x(lo+2:hi)
    x(lo:hi-2)=y(lo+1:hi-1)
    !$omp end parallel workshare
    !$omp end target
  end subroutine
end module
program p
  use m
  real(8) :: u(100),v(100)
  u=[(i,i=1,100)]; v=0
  !$omp target data map(u(1:50),v(1:50))
  call smooth(u,v,1,50)
  !$omp end target data
  print *, sum(u),sum(v)
end
