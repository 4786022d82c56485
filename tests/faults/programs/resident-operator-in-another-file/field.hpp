struct Field {
  double *u;
  int n;
  Field &operator+=(double x);
};
