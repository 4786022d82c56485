// passes: keep-resident
// expect: correct
// flags: -DCHECKED
// Under another setting the macros read arrays that seem dead, and set one that seems blank.
#include <stdio.h>
#include <stdlib.h>
#define N 1000

#ifdef CHECKED
#define SHOW(v) printf("%g\n", (v)[7])
#define SHOW_WORK() printf("%g\n", work[7])
#define NEW(n) ones(n)
#else
#define SHOW(v)
#define SHOW_WORK() ((void)0)
#define NEW(n) malloc((n) * sizeof(double))
#endif
#define SHOW_LAST() printf("%g\n", last[7])

double *ones(int n) {
  double *v = malloc(n * sizeof *v);
  for (int i = 0; i < n; i++) v[i] = 1;
  return v;
}

static void argument(void) {
  double *u = calloc(N, sizeof *u), fixed[N] = {0};
#pragma omp target teams distribute parallel for map(tofrom: u[0:N], fixed)
  for (int i = 0; i < N; i++) fixed[i] += u[i] += i;
  SHOW(u);
  SHOW(fixed);
}

static void body(void) {
  double work[N] = {0}, last[N] = {0};
#pragma omp target teams distribute parallel for map(tofrom: work, last)
  for (int i = 0; i < N; i++) last[i] += work[i] += i;
  SHOW_WORK();
#ifdef CHECKED
  SHOW_LAST();
#endif
}

static void allocation(void) {
  double *u = NEW(N);
#pragma omp target teams distribute parallel for map(tofrom: u[0:N])
  for (int i = 0; i < N; i += 2) u[i] = i;
  printf("%g\n", u[7]);
}

int main(void) {
  argument();
  body();
  allocation();
}
