// passes: keep-resident
// expect: applied
// has: (?s)grid::u\[0: ::n\].*G::u\[0:.*Store<0>::u\[0:.*= Store<2 - 1>::u;
#include <cstdio>
static void step(double *u, int n) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
}
int n = 64;
namespace grid { double u[64]; }
struct G { static double u[64]; };
double G::u[64];
template <int K> struct Store { static double u[64]; };
template <int K> double Store<K>::u[64];
int main() {
  for (int t = 0; t < 9; t++) step(grid::u, ::n);
  std::printf("%g\n", grid::u[3]);
  for (int t = 0; t < 9; t++) step(G::u, 64);
  std::printf("%g\n", G::u[3]);
  for (int t = 0; t < 9; t++) step(Store<0>::u, 64);
  std::printf("%g\n", Store<0>::u[3]);
  for (int t = 0; t < 9; t++) step(Store<2 - 1>::u, 64);
  std::printf("%g\n", Store<1>::u[3]);
}
