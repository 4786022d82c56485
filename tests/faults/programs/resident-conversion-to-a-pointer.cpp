// passes: keep-resident
// expect: correct
#include <cstdio>
constexpr int N = 1024;
struct Field {
  double *u;
  operator double *() { return u; }
};
void advance(double *p) {
#pragma omp target teams distribute parallel for map(tofrom: p[0:N])
  for (int i = 0; i < N; i++) p[i] += 1;
}
int main() {
  Field heat{new double[N]()};
  for (int t = 0; t < 12; t++) advance(heat);
  std::printf("%.0f\n", heat[3]);
}
