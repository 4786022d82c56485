// passes: split-transfers
// options: --compiler gcc
// expect: correct
// needs: device memory
// The kernel finds the section through `p`, which points below it.
#include <stdio.h>

static double a[50000], work[999];

static void bump(double *p) {
#pragma omp target teams distribute parallel for
  for (int i = 10; i < 40000; i++) p[i] += i;
}

int main(void) {
  for (int i = 0; i < 999; i++) work[i] = i;
#pragma omp target enter data map(to: a[10:40000])
  bump(a);
#pragma omp target exit data map(from: a[10:40000])
  printf("%g %g\n", a[20], work[1]);
  return 0;
}
