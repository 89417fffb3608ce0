// Loops whose iterations depend on each other, and recursion: these measure unrolling, addressing and register use.
#include "driver.h"

KERNEL void prefix_sums(uint32_t *out, const uint32_t *in, int n) {
  out[0] = in[0];
  for (int i = 1; i < n; i++) out[i] = out[i - 1] + in[i];
}
KERNEL uint32_t adler(const uint8_t *in, size_t n) {
  uint32_t a = 1, b = 0;
  for (size_t i = 0; i < n; i++) a += in[i], b += a;
  return b % 65521 << 16 | a % 65521;
}
KERNEL uint64_t fnv(const uint8_t *in, int n) {
  uint64_t hash = 0xcbf29ce484222325;
  for (int i = 0; i < n; i++) hash = (hash ^ in[i]) * 0x100000001b3;
  return hash;
}
KERNEL uint32_t crc_by_bits(const uint8_t *in, int n) {
  uint32_t crc = -1;
  for (int i = 0; i < n; i++) {
    crc ^= in[i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}
KERNEL uint32_t hash_by_lanes(const uint32_t *in, int n) {
  uint32_t lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8}, hash = 0;
  for (int i = 0; i + 8 <= n; i += 8)
    for (int k = 0; k < 8; k++) {
      uint32_t sum = lanes[k] + in[i + k];
      lanes[k] = (sum << 13 | sum >> 19) ^ in[i + k];
    }
  for (int k = 0; k < 8; k++) hash = hash * 31 + lanes[k];
  return hash;
}
KERNEL int sieve(uint8_t *composite, int n) {
  int primes = 0;
  for (int i = 0; i < n; i++) composite[i] = 0;
  for (int i = 2; i * i < n; i++)
    if (!composite[i])
      for (int j = i * i; j < n; j += i) composite[j] = 1;
  for (int i = 2; i < n; i++) primes += !composite[i];
  return primes;
}
KERNEL int keep_even(int32_t *out, const int32_t *in, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++) out[kept] = in[i], kept += in[i] % 2 == 0;
  return kept;
}
KERNEL void insertion_sort(int32_t *out, const int32_t *in, int n) {
  for (int i = 0; i < n; i++) {
    int j = i;
    for (; j > 0 && out[j - 1] > in[i]; j--) out[j] = out[j - 1];
    out[j] = in[i];
  }
}
KERNEL void quicksort(int32_t *a, int low, int high) {
  if (low >= high) return;
  int pivot = a[low + (high - low) / 2], i = low, j = high;
  while (i <= j) {
    while (a[i] < pivot) i++;
    while (a[j] > pivot) j--;
    if (i > j) break;
    int32_t kept = a[i];
    a[i++] = a[j], a[j--] = kept;
  }
  quicksort(a, low, j);
  quicksort(a, i, high);
}
KERNEL int edit_distance(int32_t *row, const uint8_t *a, const uint8_t *b, int n) {
  for (int j = 0; j <= n; j++) row[j] = j;
  for (int i = 1; i <= n; i++) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= n; j++) {
      int best = diagonal + (a[i - 1] != b[j - 1]);
      diagonal = row[j];
      if (row[j] + 1 < best) best = row[j] + 1;
      if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
      row[j] = best;
    }
  }
  return row[n];
}
KERNEL uint32_t add_long_numbers(uint32_t *out, const uint32_t *a, const uint32_t *b, int n) {
  uint64_t carry = 0;
  for (int i = 0; i < n; i++) carry += (uint64_t)a[i] + b[i], out[i] = carry, carry >>= 32;
  return carry;
}
KERNEL uint64_t sum_of_squares(unsigned n) {
  uint64_t sum = 0;
  for (uint64_t i = 1; i <= n; i++) sum += i * i;
  return sum;
}
KERNEL long binomial(int n, int k) { return k == 0 || k == n ? 1 : binomial(n - 1, k - 1) + binomial(n - 1, k); }
KERNEL int queens(unsigned all, unsigned left, unsigned taken, unsigned right) {
  int count = taken == all;
  for (unsigned open = all & ~(left | taken | right); open; open &= open - 1) {
    unsigned bit = open & -open;
    count += queens(all, (left | bit) << 1, taken | bit, (right | bit) >> 1);
  }
  return count;
}

static int kernel(int which, const char **name, int *rounds, int n, int m) {
  ROW(prefix_sums, 45000, prefix_sums(data.u[0], data.u[1], n))
  ROW(adler, 44000, data.result += adler(data.b[0], n))
  ROW(fnv, 12000, data.result += fnv(data.b[0], n))
  ROW(crc_by_bits, 2000, data.result += crc_by_bits(data.b[0], n))
  ROW(hash_by_lanes, 54000, data.result += hash_by_lanes(data.u[0], n))
  ROW(sieve, 5200, data.result += sieve(data.b[0], 4 * n))
  ROW(keep_even, 30000, data.result += keep_even(data.i[0], data.i[1], n))
  ROW(insertion_sort, 3300, insertion_sort(data.i[0], data.i[1], n / 8))
  ROW(quicksort, 2100, memcpy(data.i[0], data.i[1], sizeof data.i[0]); quicksort(data.i[0], 0, n - 1))
  ROW(edit_distance, 3000, data.result += edit_distance(data.i[0], data.b[0], data.b[1], 2 * m))
  ROW(add_long_numbers, 18000, data.result += add_long_numbers(data.u[0], data.u[1], data.u[2], n))
  ROW(sum_of_squares, 400000, for (int j = 0; j < m; j++) data.result += sum_of_squares(m + j))
  ROW(binomial, 1200, data.result += binomial(m - 28, 8))
  ROW(queens, 5400, data.result += queens(m + 211, 0, 0, 0))
  return 0;
}
