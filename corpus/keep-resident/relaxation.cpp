// A class relaxes a field in place. Its kernel sends both vectors to the device on every sweep.
#include <cstdio>
#include <vector>

struct Rod {
  std::vector<double> heat, source;
  explicit Rod(int cells) : heat(cells, 0), source(cells, 1) {}
};

template <typename Real> void relax(Real *u, const Real *f, int n, Real weight) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n]) map(to: f[0:n])
  for (int i = 0; i < n; i++) u[i] += weight * (f[i] - u[i]);
}

int main() {
  const int cells = 10000;
  Rod rod(cells);
  for (int sweep = 0; sweep < 40; sweep++) {
    relax(rod.heat.data(), rod.source.data(), cells, 0.5);
  }
  std::puts(rod.heat[cells - 1] > 0.999 ? "ok" : "wrong");
}
