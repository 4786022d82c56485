// passes: keep-resident
// expect: applied
#include <cstdio>
static void step(double *u, int n) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
}
class Mesh {
  enum { rows = 8 };
  using Count = long;
  static int used;
  int n = 64;
  friend void by_member(const Mesh &m, double *u);
  friend void by_static(double *u);
  friend void by_constant(double *u, int n);
  friend void by_class_scope(const Mesh &, double *u) { step(u, most); }
public:
  static const int most = 64;
};
int Mesh::used = 64;
void by_member(const Mesh &m, double *u) { step(u, m.n); }
void by_static(double *u) { step(u, Mesh::used); }
void by_constant(double *u, int n) { step(u, (Mesh::Count)n * Mesh::rows); }
struct Base { int n = 64; };
struct Heir : private Base {
  void advance(double *u) { step(u, n); }
};
namespace far {
enum class Mode { off, on };
void by_mode(double *u, Mode mode) { if (mode == Mode::on) step(u, 64); }
}
void run(double *u, int n, far::Mode mode) {
  Mesh m;
  Heir heir;
  for (int t = 0; t < 9; t++) by_member(m, u);
  std::printf("%g\n", u[3]);
  for (int t = 0; t < 9; t++) by_static(u);
  std::printf("%g\n", u[3]);
  for (int t = 0; t < 9; t++) by_constant(u, n);
  std::printf("%g\n", u[3]);
  for (int t = 0; t < 9; t++) by_class_scope(m, u);
  std::printf("%g\n", u[3]);
  for (int t = 0; t < 9; t++) heir.advance(u);
  std::printf("%g\n", u[3]);
  for (int t = 0; t < 9; t++) far::by_mode(u, mode);
  std::printf("%g\n", u[3]);
}
int main() {
  static double u[64];
  run(u, 8, far::Mode::on);
}
