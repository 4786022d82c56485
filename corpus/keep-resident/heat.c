/* Heat flows along a rod. Two buffers change places after each step. */
#include <stdio.h>
#include <stdlib.h>

static void diffuse(int n, const double *now, double *next) {
  #pragma omp target teams distribute parallel for map(to: now[0:n]) map(tofrom: next[0:n])
  for (int i = 1; i < n - 1; i++) next[i] = 0.25 * now[i - 1] + 0.5 * now[i] + 0.25 * now[i + 1];
}

static double total(int n, const double *u) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += u[i];
  return sum;
}

int main(int argc, char **argv) {
  int n = 100000, steps = argc > 1 ? atoi(argv[1]) : 100, is_right = 1;
  double *now = calloc((size_t)n, sizeof *now), *next = calloc((size_t)n, sizeof *next);
  now[n / 2] = 1;
  for (int step = 1; step <= steps; step++) {
    diffuse(n, now, next);
    double *old = now;
    now = next;
    next = old;
    if (step % 50 == 0) is_right &= total(n, now) > 0.999 && now[n / 2] < 0.1;
  }
  puts(is_right && now[n / 2 + 1] > 0 ? "ok" : "wrong");
  free(now);
  free(next);
  return 0;
}
