! expect: shared
! passes: workshare
#define FIELD(x) real(8) :: x(100)
program main
implicit none
integer :: i
FIELD(a)
a=[(i,i=1,100)]
!$omp parallel workshare
a(2:100)=a(2:100)+a(100:2:-1)
!$omp end parallel workshare
print *, sum(a)
end program
