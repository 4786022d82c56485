// passes: use-lanes
// expect: applied
// remark: UL201
// Under a directive, `k != -1` becomes `k > UINT_MAX`, and GCC makes a negative limit unsigned.
// GCC crashes on an index that is an `enum`.
#include <stdio.h>
typedef enum { FIRST, LAST = 40 } species;
static double a[50][70], y[70];
int main(int argc, char **argv) {
  int m = 69 + argc;
  double sum = 0;
#pragma omp target
  for (unsigned k = m - 1; k != -1; k--) y[k] += k;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 50; i++)
    for (size_t j = m - 1; j != (size_t)-1; j--) a[i][j] += y[j];
#pragma omp target teams distribute parallel for
  for (long i = 0; i < 50; i++)
    for (unsigned j = 0; j < i - 3; j++) a[i][j] += 1;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 50; i++)
    for (species s = FIRST; s < LAST; s++) a[i][s] += s;
  for (int i = 0; i < 50; i++)
    for (int j = 0; j < m; j++) sum += a[i][j];
  printf("%.0f\n", sum);
}
