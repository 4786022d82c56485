// passes: keep-resident
// expect: correct
// flags: -DCHECKED
// The only reader of `u` is a part of a statement that this build leaves out.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 1000;
  double *u = calloc(n, sizeof *u);
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
  printf("%g\n",
#ifdef CHECKED
         u[7] +
#endif
         1.0);
}
