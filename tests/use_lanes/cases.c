// Each kernel is changed, and the program prints the same.
#include <stdio.h>
enum { M = 45, N = 70 };
static double a[M][N], b[M][N];

static void run(int m, int n) {
  int i = -1, j = -2;
  double t, s = 0;
#pragma omp target teams distribute parallel for collapse(2) private(t) reduction(+: s) map(s)
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++) {
      double pair[2] = {i, j};
      t = pair[0] + pair[1];
      s += a[j][i] = t;
    }
  printf("%d %d %g\n", i, j, s);

#pragma omp target teams distribute parallel for simd collapse(2) private(t) reduction(+: s) map(s)
  for (int row = 0; row < m; row++)
    for (int k = 0; k < n; k++) {
      t = a[row][k] + k;
      s += b[row][k] = t;
    }
  printf("%g %g\n", s, b[m - 1][n - 1]);

  long most = 0;
#pragma omp target map(most)
  {
#pragma omp parallel for reduction(max: most) num_threads(4)
    for (j = m - 1; j >= 0; j--) {
      for (int k = 1; k < n; k++) a[j][k] += a[j][k - 1];
      if (j == 3) continue;
      if (a[j][n - 1] > most) most = a[j][n - 1];
    }
  }
  printf("%d %ld\n", j, most);

#pragma omp target teams distribute
  for (int r = 0; r < m; r++) {
    double first = a[r][1];
#pragma omp parallel for
    for (int c = 0; c < n; c++) b[r][c] = a[r][c] - first;
  }
#pragma omp target parallel for if(n > 10) nowait
  for (i = 0; i < n; i++) b[0][i] *= 2;
#pragma omp taskwait
#pragma omp target
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++) {
      t = b[j][i];
      a[j][i] = t + 1;
    }
  printf("%d %g %g\n", i, a[0][5], a[m - 1][n - 1]);
}

int main(void) { run(M, N); }
