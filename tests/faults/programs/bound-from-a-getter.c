// passes: keep-resident
// expect: untouched
// The calls are given the same addresses on every trip, but what is there changes.
#include <stdio.h>
struct list { int n; };
static int length(const struct list *s) { return s->n; }
static int first(const int *sizes) { return sizes[0]; }
static void add(double *p, int n) {
#pragma omp target teams distribute parallel for map(tofrom: p[0:n])
  for (int i = 0; i < n; i++) p[i] += 1;
}
int main(void) {
  static double a[2000];
  double *p = a;
  struct list s = {1000};
  int sizes[1] = {1000};
  for (int t = 0; t < 9; t++) {
    add(p, length(&s));
    s.n += 100;
  }
  for (int t = 0; t < 9; t++) {
    add(p, first(sizes));
    sizes[0] += 100;
  }
  printf("%g %g\n", a[1], a[1500]);
}
