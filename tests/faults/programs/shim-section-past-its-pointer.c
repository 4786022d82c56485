// passes: split-transfers
// options: --compiler gcc
// flags: -Wall -Werror
// expect: applied
// needs: device memory
// The kernel finds the section through `u`, which points below it.
#include <stdio.h>
#include <stdlib.h>

static double work[2000];

static void bump(double *restrict u, int first, int count) {
  for (int i = 0; i < 2000; i++) work[i] = i;
#pragma omp target data map(tofrom: u[first:count])
  {
#pragma omp target teams distribute parallel for
    for (int i = first; i < first + count; i++) u[i] += 1;
  }
}

int main(void) {
  double *u = calloc(50000, sizeof *u);
  bump(u, 10, 40000);
  printf("%g %g %g\n", u[9], u[10], work[7]);
  return 0;
}
