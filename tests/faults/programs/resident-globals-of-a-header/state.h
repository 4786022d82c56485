#ifndef STATE_H
#define STATE_H
#define CELLS 2000
extern int n;
extern double *rho, flux[CELLS], open_ended[];
static double scratch[CELLS]; /* each file has its own */
void set_up(int cells), advance(void), smooth(void), drift(void);
double smoothed(void);
#endif
