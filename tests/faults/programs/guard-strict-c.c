// passes: offload-guard
// expect: applied
// flags: -std=c99 -Wall -Wextra -Werror -pedantic-errors -Wconversion -Wshadow
// launches: 1
// Indices, bounds and device numbers of every integer type.
#include <stddef.h>
#include <stdio.h>

static float a[16];

static void rows(size_t n, size_t m) {
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i <= n; i++)
    for (size_t j = 0; j < m; j++) a[i * m + j] += 1.0f;
}

static void back(unsigned n, short device, unsigned threads) {
#pragma omp target parallel for device(device) num_threads(threads) map(a[0:n])
  for (unsigned i = n; i > 0; i--) a[i - 1] *= 2.0f;
}

static void corner(long n) {
#pragma omp target teams distribute parallel for
  for (long i = 0; i < n; i++)
    for (long j = 0; j < i; j++) a[i * n + j] += 1.0f;
}

int main(void) {
  rows(3, 4);
  back(16, 0, 2);
  corner(4);
#pragma omp target data map(a)
  rows(1, 2);
  printf("%g %g\n", (double)a[3], (double)a[4]);
  return 0;
}
