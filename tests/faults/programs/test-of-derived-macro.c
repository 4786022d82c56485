// passes: split-transfers
// expect: applied
// flags: -DORDER=4
// `HIGH_ORDER` is defined here, but its value is the build's.
#include <stdio.h>

#define N 100000
#define HIGH_ORDER (ORDER > 2)

static double u[N], other[N];

int main(void) {
  double sum = 0;
  for (int i = 0; i < N; i++) u[i] = 1;
  for (int i = 0; i < N; i++) other[i] = 1;
#if HIGH_ORDER
  for (int i = 0; i < N; i++) u[i] += 1;
#endif
  for (int i = 0; i < N; i++) other[i] += 1;
#pragma omp target enter data map(to: u)
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < N; i++) sum += u[i];
  printf("%.0f %.0f\n", sum, other[0]);
  return 0;
}
