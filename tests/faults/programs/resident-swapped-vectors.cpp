// passes: keep-resident
// expect: applied
// has: update from\(\w+\[0:n\], \w+\[0:n\]\)[\s\S]*update from\(\w+\[t\]\)
#include <cstdio>
#include <vector>

static void step(const std::vector<double> &from, std::vector<double> &to, int n) {
  const double *a = from.data();
  double *b = to.data();
#pragma omp target teams distribute parallel for map(to: a[0:n]) map(tofrom: b[0:n])
  for (int i = 0; i < n; i++) b[i] = b[i] / 4 + a[i] + i % 5;
}

static void swapped(int n) {
  std::vector<double> now(n, 1.0), next(n, 2.0);
  for (int t = 0; t < 7; t++) {
    step(now, next, n);
    now.swap(next);
    if (t % 3 == 1) printf("%g\n", now[3]);
  }
  printf("%g %g\n", now[4], next[4]);
}

static void by_element(int n) {
  std::vector<double> source(n, 1.0), now(n, 2.0);
  for (int t = 0; t < 7; t++) {
    step(source, now, n);
    printf("%g\n", now[t]);
    now[t + 1] = 9;
  }
}

int main(int argc, char **) {
  swapped(999 + argc);
  by_element(999 + argc);
}
