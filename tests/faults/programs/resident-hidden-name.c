// passes: keep-resident
// expect: correct
// remark: KR207
// Where an update or an exit would stand, `n` is not the length.
#include <stdio.h>

static int search(double *u, int n) {
  for (int t = 0; t < 8; t++) {
    #pragma omp target teams distribute parallel for map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += 1;
    for (int n = 1; n < 4; n++)
      if (n * t == 12) return n;
  }
  return 0;
}

int main(void) {
  int n = 1000;
  double u[1000] = {0};
  for (int t = 0; t < 8; t++) {
    #pragma omp target teams distribute parallel for map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += 1;
    if (t % 4 == 3) {
      int n = 3;
      for (int i = 0; i < n; i++) printf("%g\n", u[500 + i]);
    }
  }
  search(u, n);
  printf("%g\n", u[999]);
}
