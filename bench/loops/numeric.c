// Linear algebra, stencils, structs of floats, and strided arrays as numba describes them.
#include "driver.h"

typedef struct { float re, im; } Complex;
typedef struct { float x, y, z; } Point;
typedef struct { float x, y, z, w; } Quaternion;
typedef struct { double x, y, vx, vy; } Particle;
typedef struct { float *items; int count; } List;
typedef struct { char *start; long length, stride; } Strided;

KERNEL void triad(double *a, const double *b, const double *c, double scale, size_t n) {
  for (size_t i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}
KERNEL void add(float *out, const float *a, const float *b, int n) {
  for (int i = 0; i < n; i++) out[i] = a[i] + b[i];
}
KERNEL void negate_list(List *list) {
  for (int i = 0; i < list->count; i++) list->items[i] = -list->items[i];
}
KERNEL void leaky(float *out, const float *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] > 0 ? in[i] : 0.125f * in[i];
}
KERNEL void polynomial(double *out, const double *x, const double *restrict c, int n) {
  for (int i = 0; i < n; i++) {
    double sum = c[5];
    for (int k = 4; k >= 0; k--) sum = sum * x[i] + c[k];
    out[i] = sum;
  }
}
KERNEL void soften(float *out, const float *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] / (1 + fabsf(in[i]));
}
KERNEL void correlate(Complex *out, const Complex *a, const Complex *b, int n) {
  for (int i = 0; i < n; i++)
    out[i] = (Complex){a[i].re * b[i].re + a[i].im * b[i].im, a[i].im * b[i].re - a[i].re * b[i].im};
}
KERNEL void lengths(float *out, const Point *p, int n) {
  for (int i = 0; i < n; i++) out[i] = p[i].x * p[i].x + p[i].y * p[i].y + p[i].z * p[i].z;
}
KERNEL void advance(Particle *p, double step, int n) {
  for (int i = 0; i < n; i++) p[i].x += p[i].vx * step, p[i].y += p[i].vy * step;
}
KERNEL void interpolate(Quaternion *out, const Quaternion *a, const Quaternion *b, float t) {
  Quaternion p = *a, q = *b;
  *out = (Quaternion){p.x + (q.x - p.x) * t, p.y + (q.y - p.y) * t, p.z + (q.z - p.z) * t, p.w + (q.w - p.w) * t};
}
KERNEL void compose(float *restrict c, const float *restrict a, const float *restrict b) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      float sum = 0;
      for (int k = 0; k < 4; k++) sum += a[4 * i + k] * b[4 * k + j];
      c[4 * i + j] = sum;
    }
}
KERNEL void filter(float *restrict out, const float *in, const float *taps, int n) {
  for (int i = 0; i + 8 <= n; i++) {
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += taps[k] * in[i + k];
    out[i] = sum;
  }
}
KERNEL void diffuse(double *out, const double *in, int n) {
  for (int i = 1; i <= n - 2; i++) out[i] = in[i] + 0.1 * (in[i - 1] - 2 * in[i] + in[i + 1]);
}
KERNEL void shift_down(uint32_t *a, const uint32_t *b, int n) {
  for (int i = 0; i + 1 < n; i++) a[i] = a[i + 1] ^ b[i];
}
KERNEL void echo(uint32_t *a, int n) {
  for (int i = 64; i < n; i++) a[i] += a[i - 64] >> 1;
}
KERNEL void matrix_vector(int32_t *y, const int32_t *a, const int32_t *x, int rows, int columns) {
  for (int i = 0; i < rows; i++) {
    int32_t sum = 0;
    for (int j = 0; j < columns; j++) sum += a[i * columns + j] * x[j];
    y[i] = sum;
  }
}
KERNEL void outer_product(int m, double a[m][m], const double *x, const double *y) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < m; j++) a[i][j] += x[i] * y[j];
}
KERNEL void transpose(float *out, const float *in, unsigned m) {
  for (unsigned i = 0; i < m; i++)
    for (unsigned j = 0; j < m; j++) out[j * m + i] = in[i * m + j];
}
KERNEL void shortest_paths(uint16_t *d, int m) {
  for (int k = 0; k < m; k++)
    for (int i = 0; i < m; i++) {
      uint16_t first = d[i * m + k];
      for (int j = 0; j < m; j++) {
        uint16_t through = (first | d[k * m + j]) + 1;
        d[i * m + j] = through < d[i * m + j] ? through : d[i * m + j];
      }
    }
}
KERNEL void scale_strided(float *out, long out_step, const float *in, long in_step, long n) {
  for (long i = 0; i < n; i++) out[i * out_step] = 3 * in[i * in_step];
}
// A negative index counts from the end.
static inline double *item(Strided a, long i) { return (double *)(a.start + (i < 0 ? i + a.length : i) * a.stride); }
KERNEL void wrapped_strided(Strided out, Strided in) {
  for (long i = 0; i < out.length; i++) *item(out, i) = *item(in, i) * *item(in, i) + 1;
}
KERNEL void wrapped_gradient(double *out, const double *in, long n) {
  Strided from = {(char *)in, n, sizeof *in}, to = {(char *)out, n, sizeof *out};
  for (long i = 1; i < n - 1; i++) *item(to, i) = (*item(from, i + 1) - *item(from, i - 1)) * 0.5;
}

static int kernel(int which, const char **name, int *rounds, int n, int m) {
  float *f = data.f[0], *g = data.f[1], *h = data.f[2];
  double *x = data.d[0], *y = data.d[1], *z = data.d[2];
  ROW(triad, 100000, triad(x, y, z, 3, n / 2))
  ROW(add, 40000, add(f, f, g, n))
  ROW(negate_list, 110000, negate_list(&(List){f, n}))
  ROW(leaky, 78000, leaky(f, g, n))
  ROW(polynomial, 25000, polynomial(x, y, z, n))
  ROW(soften, 70000, soften(f, g, n))
  ROW(correlate, 60000, correlate((Complex *)f, (Complex *)g, (Complex *)h, n / 2))
  ROW(lengths, 69000, lengths(f, (Point *)g, n / 3))
  ROW(advance, 79000, advance((Particle *)x, 0.01, n / 4))
  ROW(interpolate, 32000, for (int j = 0; j < n / 4; j++) interpolate((Quaternion *)f + j, (Quaternion *)g + j, (Quaternion *)h, 0.3f))
  ROW(compose, 26000, for (int j = 0; j < n - 16; j += 16) compose(f + j, g + j, h + m))
  ROW(filter, 26000, filter(f, g, h, n))
  ROW(diffuse, 38000, diffuse(x, y, n))
  ROW(shift_down, 110000, shift_down(data.u[0], data.u[1], n))
  ROW(echo, 67000, echo(data.u[0], n))
  ROW(matrix_vector, 54000, matrix_vector(data.i[0], data.i[1], data.i[2], m, m))
  ROW(outer_product, 72000, outer_product(m, (void *)x, y, z))
  ROW(transpose, 49000, transpose(f, g, m))
  ROW(shortest_paths, 720, shortest_paths(data.w[0], m))
  ROW(scale_strided, 220000, scale_strided(f, m / SIDE, g, m / SIDE, n))
  ROW(wrapped_strided, 47000, wrapped_strided((Strided){(char *)x, n, m - 36}, (Strided){(char *)y, n, m - 36}))
  ROW(wrapped_gradient, 72000, wrapped_gradient(x, y, n))
  return 0;
}
