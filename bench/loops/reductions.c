// Loops that reduce an array to one value, or search it.
#include "driver.h"

KERNEL uint32_t sum_bytes(const uint8_t *a, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i];
  return sum;
}
KERNEL int64_t energy(const int16_t *a, unsigned n) {
  int64_t sum = 0;
  for (unsigned i = 0; i < n; i++) sum += a[i] * a[i];
  return sum;
}
KERNEL int dot_bytes(const uint8_t *a, const int8_t *b, int n) {
  int sum = 0;
  while (n--) sum += *a++ * *b++;
  return sum;
}
KERNEL int extent(const int16_t *a, int n) {
  int16_t low = INT16_MAX, high = INT16_MIN;
  for (int i = 0; i < n; i++) {
    if (a[i] < low) low = a[i];
    if (a[i] > high) high = a[i];
  }
  return high - low;
}
KERNEL uint8_t darkest(const uint8_t *begin, const uint8_t *end) {
  uint8_t least = 255;
  for (const uint8_t *p = begin; p != end; p++) least = *p < least ? *p : least;
  return least;
}
KERNEL uint64_t common_bits(const int64_t *a, long n) {
  uint64_t all = -1, any = 0, odd = 0;
  for (long i = 0; i < n; i++) all &= a[i], any |= a[i], odd ^= a[i];
  return all + any + odd;
}
KERNEL int count_within(const float *a, float low, float high, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (a[i] >= low && a[i] < high) count++;
  return count;
}
KERNEL bool any_equal(const int32_t *a, const int32_t *b, int n) {
  bool found = false;
  for (int i = 0; i < n; i++)
    if (a[i] == b[i]) found = true;
  return found;
}
KERNEL int last_above(const int32_t *a, int limit, int n) {
  int last = -1;
  for (int i = 0; i < n; i++)
    if (a[i] > limit) last = i;
  return last;
}
KERNEL int arg_max(const int32_t *a, int n) {
  int best = a[0], place = 0;
  for (int i = 1; i < n; i++)
    if (a[i] > best) best = a[i], place = i;
  return place;
}
KERNEL long sum_positive(const int32_t *a, int n) {
  long sum = 0;
  for (int i = n - 1; i >= 0; i--)
    if (a[i] > 0) sum += a[i];
  return sum;
}
KERNEL float distance(const float *a, const float *b, int n) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (int i = 0; i < n; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}
KERNEL double ordered_dot(const double *a, const double *b, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
KERNEL unsigned hamming(const uint32_t *a, const uint32_t *b, size_t n) {
  unsigned bits = 0;
  for (size_t i = 0; i < n; i++) bits += __builtin_popcount(a[i] ^ b[i]);
  return bits;
}
KERNEL int crossings(const int16_t *a, int n) {
  int count = 0, previous = 0;
  for (int i = 0; i < n; i++) {
    count += (a[i] ^ previous) < 0;
    previous = a[i];
  }
  return count;
}
KERNEL uint16_t internet_checksum(const uint16_t *words, int bytes) {
  uint32_t sum = 0;
  for (; bytes > 1; bytes -= 2) sum += *words++;
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum;
}
KERNEL int block_differences(const uint8_t *a, const uint8_t *b, int pitch) {
  int sum = 0;
  for (int y = 0; y < 16; y++, a += pitch, b += pitch)
    for (int x = 0; x < 16; x++) sum += abs(a[x] - b[x]);
  return sum;
}
KERNEL int find(const int32_t *a, int wanted, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] == wanted) return i;
  return -1;
}
KERNEL size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t n) {
  size_t i = 0;
  while (i < n && a[i] == b[i]) i++;
  return i;
}
KERNEL uint32_t sum_picked(const uint32_t *table, const uint8_t *picks, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum += table[picks[i]];
  return sum;
}

static int kernel(int which, const char **name, int *rounds, int n, int m) {
  ROW(sum_bytes, 180000, data.result += sum_bytes(data.b[0], n))
  ROW(energy, 70000, data.result += energy(data.s[0], n))
  ROW(dot_bytes, 78000, data.result += dot_bytes(data.b[0], (int8_t *)data.b[1], n))
  ROW(extent, 240000, data.result += extent(data.s[0], n))
  ROW(darkest, 120000, data.result += darkest(data.b[0], data.b[0] + 4 * n))
  ROW(common_bits, 61000, data.result += common_bits(data.l[0], n))
  ROW(count_within, 91000, data.result += count_within(data.f[0], -0.25f, 0.5f, n))
  ROW(any_equal, 120000, data.result += any_equal(data.i[0], data.i[1], n))
  ROW(last_above, 82000, data.result += last_above(data.i[0], 20 * m, n))
  ROW(arg_max, 29000, data.result += arg_max(data.i[0], n))
  ROW(sum_positive, 50000, data.result += sum_positive(data.i[0], n))
  // The order of the additions is free, so only the leading digits count.
  ROW(distance, 120000, data.result += distance(data.f[0], data.f[1], n) / 64)
  ROW(ordered_dot, 24000, data.d[2][0] += ordered_dot(data.d[0], data.d[1], n))
  ROW(hamming, 31000, data.result += hamming(data.u[0], data.u[1], n))
  ROW(crossings, 85000, data.result += crossings(data.s[0], n))
  ROW(internet_checksum, 140000, data.result += internet_checksum(data.w[0], 2 * n))
  ROW(block_differences, 43000, for (int x = 0; x < m; x++) data.result += block_differences(data.b[0], data.b[1] + x, m))
  ROW(find, 36000, data.result += find(data.i[0], 100 * m, n))
  ROW(common_prefix, 32000, data.result += common_prefix(data.b[0], data.b[0] + m - SIDE, n))
  ROW(sum_picked, 43000, data.result += sum_picked(data.u[0], data.b[0], n))
  return 0;
}
