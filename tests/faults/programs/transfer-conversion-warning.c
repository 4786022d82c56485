// The size of an early copy is a product of a size_t and of an int that is no constant.
// passes: split-transfers
// expect: applied
// options: --compiler gcc
// flags: -std=c99 -Wall -Wextra -Werror -Wconversion
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = 300 * argc, m = 200 * argc;
  double *a = malloc((size_t)(n * m) * sizeof *a), *b = malloc((size_t)(n * m) * sizeof *b), s = 0;
  (void)argv;
  for (int i = 0; i < n * m; i++) a[i] = 1;
  for (int i = 0; i < n * m; i++) b[i] = 2;
#pragma omp target enter data map(to: a[0:n * m], b[0:n * m])
#pragma omp target teams distribute parallel for reduction(+: s) map(tofrom: s)
  for (int i = 0; i < n * m; i++) s += a[i] + b[i];
#pragma omp target exit data map(delete: a[0:n * m], b[0:n * m])
  printf("%.0f\n", s);
  free(a);
  free(b);
  return 0;
}
