// passes: keep-resident
// expect: applied
#include <algorithm>
#include <cstdio>
constexpr int N = 1024;
struct Probe {
  const double *at;
  void watch(const double &cell) { at = &cell; }
};

void passed_on() {
  double *a = new double[N]();
  a[1] = 5;
  Probe probe;
  probe.watch(std::max(std::max(a[0], a[1]), 1.0));
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) std::printf("%.0f\n", *probe.at);
  }
}

void address_taken() {
  double *a = new double[N]();
  const double *lowest = &std::min(a[0], a[1]);
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) std::printf("%.0f\n", *lowest);
  }
}

int main() {
  passed_on();
  address_taken();
}
