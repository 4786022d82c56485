! passes: workshare
! expect: shared
! flags: -DSINGLE
#define BLOCK 64
#ifdef SINGLE
#define WP 4
#else
#define WP 8
#endif
PROGRAM KEYWORDS
  IMPLICIT NONE
  REAL(WP) :: A(100*BLOCK), TOTAL
  INTEGER :: I, N
  N = SIZE(A)
  A = [(MOD(I, 7), I = 1, N)]
  !$OMP PARALLEL WORKSHARE
  A(2:N) = A(1:N-1) + 1
  TOTAL = SUM(A)
  !$OMP END PARALLEL WORKSHARE
  PRINT *, NINT(TOTAL), NINT(A(N))
END PROGRAM
