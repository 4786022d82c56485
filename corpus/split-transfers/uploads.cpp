// Each field can travel while the next is filled.
// options: --compiler gcc
#include <cstdio>

struct Ramp {
  double step;
  void fill(double *to, int n) const {
    for (int i = 0; i < n; i++) to[i] = step * (i % 4);
  }
};

int main() {
  const int n = 100000;
  auto *a = new double[n], *b = new double[n];
  const Ramp slow{1}, fast{2};
  slow.fill(a, n);
  fast.fill(b, n);
#pragma omp target enter data map(to: a[0:n], b[0:n])
  double dot = 0;
#pragma omp target teams distribute parallel for reduction(+: dot) map(tofrom: dot)
  for (int i = 0; i < n; i++) dot += a[i] * b[i];
#pragma omp target exit data map(release: a[0:n], b[0:n])
  std::puts(dot == 7 * n ? "ok" : "wrong");
  delete[] a;
  delete[] b;
}
