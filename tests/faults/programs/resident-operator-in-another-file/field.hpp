struct Field {
  double *u;
  int n;
  void operator+=(double x);
};
