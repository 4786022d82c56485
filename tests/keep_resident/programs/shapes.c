// Each function is one form of time loop. A comment names the remark that its loop gets.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#define N 2000
static double a[N], b[N], m[40][50];
double tolerance = 1e-3, elapsed;
struct grid { int n; double *u, *v; };

static void show(const char *name, const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * (i % 7 + 1);
  printf("%s %.10g\n", name, sum);
}
static void reset(void) { for (int i = 0; i < N; i++) a[i] = i % 5, b[i] = 1; }
static void step(int n, const double *from, double *to) {
#pragma omp target teams distribute parallel for map(to: from[0:n]) map(tofrom: to[0:n])
  for (int i = 1; i < n; i++) to[i] = 0.5 * from[i - 1] + 0.25 * to[i] + 1;
}
static void halve(int n, double *x) {
#pragma omp target teams distribute parallel for map(tofrom: x[0:n])
  for (int i = 0; i < n; i++) x[i] = x[i] / 2 + i;
}
static double largest(int n, const double *x) {
  double most = 0;
#pragma omp target teams distribute parallel for map(to: x[0:n]) reduction(max: most) map(most)
  for (int i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
  return most;
}
static void swap(double **one, double **other) { double *t = *one; *one = *other; *other = t; }

int returns(double *x, int n, int steps) {
  int t = 0;
  while (t < steps) { // KR101
    halve(n, x);
    elapsed += tolerance;
    if (++t == 5) return t;
  }
  return -1;
}
void jumps(void) {
  for (int round = 0; round < 2; round++) { // KR201
    for (int t = 0; t < 9; t++) { // KR101
      halve(N, a);
      if (t == 4 && round) goto done;
    }
    for (int i = 0; i < N; i++) a[i] += 1;
  }
done:
  show("jumps", a, N);
}
void swaps_in_a_callee(int steps) {
  double *p = calloc(N, sizeof *p), *q = calloc(N, sizeof *q);
  for (int t = 0; t < steps; t++) { // KR101
    step(N, p, q);
    if (t % 3) swap(&p, &q);
    if (t % 4 == 3) show("p", p, N);
    else if (t == 1) q[3] = 70;
  }
  show("p", p, N), show("q", q, N);
  free(p), free(q);
}
void by_turns(void) {
  for (int t = 0; t < 8; t++) // KR101
    if (t % 2) step(N, a, b); else step(N, b, a);
}
void members(struct grid *g, int steps) {
  for (int t = 0; t < steps; t++) { // KR101
    step(g->n, g->u, g->v);
    double *old = g->u;
    g->u = g->v;
    g->v = old;
  }
}
void through_a_structure(struct grid *g) {
  int n = g->n;
  for (int t = 0; t < 3; t++) { // KR203
#pragma omp target teams distribute parallel for map(tofrom: g->u[0:n])
    for (int i = 0; i < n; i++) g->u[i] += i;
  }
}
double *front, *back;
void swaps_globals(void) {
  front = calloc(N, sizeof *front), back = calloc(N, sizeof *back);
  for (int t = 0; t < 5; t++) { // KR101
#pragma omp target teams distribute parallel for map(to: front[0:N]) map(tofrom: back[0:N])
    for (int i = 0; i < N; i++) back[i] += front[i] + t;
    swap(&front, &back);
  }
  show("front", front, N), show("back", back, N);
}
void converges(void) {
  double most;
  do { // KR101
#pragma omp target teams distribute parallel for map(tofrom: m[0:40][0:50])
    for (int i = 0; i < 40; i++)
      for (int j = 0; j < 50; j++) m[i][j] += i + j;
#ifdef DEBUG
    printf("%g\n", most);
#endif
    most = elapsed++;
  } while (most < 20);
  show("m", m[0], 2000);
}
void edges(void) {
  double c[N] = {1};
  for (int t = 0; t < 9; t++) { // KR101
    halve(N, c);
    c[0] += c[N - 1];
    if (c[7] > 13.9) break;
  }
  show("c", c, N);
}
void same_memory(double *x, double *y, int n) {
  for (int t = 0; t < 4; t++) { // KR101
#pragma omp target teams distribute parallel for map(tofrom: x[0:n], y[0:n])
    for (int i = 0; i < n; i++) y[i] += x[i];
  }
}
void in_a_row(void) {
  halve(N, b); // KR101
  double most = largest(N, b);
  halve(N, b);
  printf("%g\n", most);
}
void inner_region(void) {
  for (int t = 0; t < 4; t++) { // KR101
#pragma omp target data map(tofrom: a)
    {
      halve(N, a);
      halve(N, a);
    }
  }
}
void on_request(int is_wanted) {
  for (int t = 0; t < 4; t++) { // KR101
#pragma omp target teams distribute parallel for map(tofrom: b) if(target: is_wanted)
    for (int i = 0; i < N; i++) b[i] += 1;
  }
}
void refused(double *x, int n) {
  for (int t = 0; t < 4; t++) { // KR203
#pragma omp target teams distribute parallel for map(tofrom: b) if(target: t % 2)
    for (int i = 0; i < N; i++) b[i] += 1;
  }
  for (int t = 0; t < 4; t++) { // KR203
#pragma omp target data map(to: a)
    halve(N, a);
  }
  for (int t = 0; t < 4; t++) { // KR202
    halve(n, x);
    x += 10, n -= 10;
  }
  for (int t = 0; t < 4; t++) { // KR203
    halve(N, a);
#pragma omp target update to(a)
  }
  for (int t = 0; a[5] < 9.9 && t < 20; t++) halve(N, a); // KR201
  for (int t = 0; t < 4; t++) { // KR204
    halve(N, b);
    omp_set_default_device(t % 2);
  }
  omp_set_default_device(0);
}
int main(void) {
  struct grid g = {N, calloc(N, sizeof(double)), calloc(N, sizeof(double))};
  reset();
  printf("%d %d\n", returns(a, N, 9), returns((double *)8, N, 0));
  jumps(), by_turns();
  swaps_in_a_callee(9);
  show("a", a, N), members(&g, 7), members(NULL, 0);
#pragma omp target data map(to: g)
  through_a_structure(&g);
  swaps_globals();
  show("u", g.u, N), show("v", g.v, N);
  converges(), edges();
  same_memory(a, a, N), same_memory(a, b, N);
  show("a", a, N), in_a_row(), inner_region(), on_request(0), on_request(1);
  show("a", a, N), show("b", b, N), reset(), refused(b, N);
  show("a", a, N), show("b", b, N);
}
