// passes: keep-resident
// expect: correct
// `a` keeps its length when `n` is halved: `a[0:n]` is then only a part of it.
#include <stdio.h>

int main(int argc, char **argv) {
  int n = 1000 * argc, all = n;
  double a[n];
  for (int i = 0; i < n; i++) a[i] = 7;
  n /= 2;
#pragma omp target teams distribute parallel for map(tofrom: a)
  for (int i = 0; i < n; i++) a[i] = 1;
  printf("%f %f\n", a[0], a[all - 1]);
  double b[all];
  for (int i = 0; i < all; i++) b[i] = 7;
  {
    int all = n;
#pragma omp target teams distribute parallel for map(tofrom: b)
    for (int i = 0; i < all; i++) b[i] = 1;
  }
  printf("%f %f\n", b[0], b[all - 1]);
  for (int t = 0; t < 8; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
    for (int i = 0; i < n; i++) a[i] += 1;
#pragma omp target teams distribute parallel for map(tofrom: a)
    for (int i = 0; i < all; i++) a[i] += 1;
  }
  printf("%f %f\n", a[0], a[all - 1]);
  return 0;
}
