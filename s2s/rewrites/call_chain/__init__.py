"""Pass storage for a function's local arrays from a kernel down the call chain.

    void f(int n) {                   void s2s_f(void *s2s_tile, int n) {
      double tile[64];                  double *const tile = s2s_tile;
      ...                               ...
    }                                 }
                                      void f(int n) { double s2s_tile[64]; s2s_f(s2s_tile, n); }
    #pragma omp target                #pragma omp target
    f(n);                             s2s_f(ARGUMENT, n);

Each function on the way gets extra leading parameters. If all its callers are on the way too,
it keeps its name. Otherwise it becomes a *variant* with a new name, and an *entry* with the old
name and signature serves the rest. What the kernel passes is up to the pass that asks.
"""
