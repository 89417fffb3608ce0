// Loops over pixels, samples and text: narrow integers, conversions, saturation and interleaved channels.
#include "driver.h"

KERNEL void mix(int16_t *out, const int16_t *a, const int16_t *b, int n) {
  for (int i = 0; i < n; i++) {
    int sum = a[i] + b[i];
    out[i] = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
  }
}
KERNEL void darken(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t n) {
  for (size_t i = 0; i < n; i++) out[i] = a[i] > b[i] ? a[i] - b[i] : 0;
}
KERNEL void average(uint8_t *out, const uint8_t *a, const uint8_t *b, unsigned n) {
  for (unsigned i = 0; i < n; i++) out[i] = (a[i] + b[i] + 1) >> 1;
}
KERNEL void volume(int16_t *out, const int16_t *in, int16_t gain, int n) {
  for (int i = 0; i < n; i++) out[i] = (in[i] * gain) >> 16;
}
KERNEL void clip(uint8_t *out, const int32_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] < 0 ? 0 : in[i] > 255 ? 255 : in[i];
}
KERNEL void normalise(float *out, const uint8_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] * (1 / 255.0f) - 0.5f;
}
KERNEL void widen(double *out, const float *a, const int32_t *b, long n) {
  for (long i = 0; i < n; i++) out[i] = (double)a[i] + b[i];
}
KERNEL void luma(uint8_t *out, const uint8_t *rgb, int n) {
  for (int i = 0; i < n; i++, rgb += 3) out[i] = (rgb[0] + 2 * rgb[1] + rgb[2]) / 4;
}
KERNEL void swap_channels(uint8_t *restrict bgr, const uint8_t *restrict rgb, int n) {
  for (int i = 0; i < n; i++) bgr[3 * i] = rgb[3 * i + 2], bgr[3 * i + 1] = rgb[3 * i + 1], bgr[3 * i + 2] = rgb[3 * i];
}
KERNEL void premultiply(uint8_t *out, const uint8_t *colour, const uint8_t *alpha, int n) {
  for (int i = 0; i < n; i++) out[i] = colour[i] * alpha[i] / 255;
}
KERNEL void pack_565(uint16_t *out, const uint32_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = (in[i] >> 8 & 0xf800) | (in[i] >> 5 & 0x7e0) | (in[i] >> 3 & 0x1f);
}
KERNEL void split_stereo(int16_t *left, int16_t *right, const int16_t *in, int frames) {
  for (int i = 0; i < frames; i++) left[i] = in[2 * i], right[i] = in[2 * i + 1];
}
KERNEL void join_stereo(float *out, const float *left, const float *right, int frames) {
  for (int i = 0; i < frames; i++) *out++ = left[i], *out++ = right[i];
}
KERNEL void decimate(float *out, const float *in, int n) {
  for (int i = 0; i < n; i += 2) out[i / 2] = in[i];
}
KERNEL void deltas(int32_t *out, const int32_t *in, int n) {
  int32_t previous = 0;
  for (int i = 0; i < n; i++) {
    int32_t current = in[i];
    out[i] = current - previous;
    previous = current;
  }
}
KERNEL void sobel(uint8_t *out, const uint8_t *in, int width, int height) {
  for (int y = 1; y + 1 < height; y++) {
    const uint8_t *above = in + (y - 1) * width, *row = above + width, *below = row + width;
    for (int x = 1; x + 1 < width; x++) {
      int slope = abs(above[x + 1] - above[x - 1] + 2 * (row[x + 1] - row[x - 1]) + below[x + 1] - below[x - 1]);
      out[y * width + x] = slope > 255 ? 255 : slope;
    }
  }
}
KERNEL void overlay(uint32_t *out, const uint32_t *in, int n) {
  for (int i = 0; i < n; i++)
    if (in[i] >> 31) out[i] = in[i];
}
KERNEL void translate(uint8_t *out, const uint8_t *in, const uint8_t *table, int n) {
  for (int i = 0; i < n; i++) out[i] = table[in[i]];
}
KERNEL void to_hex(char *out, const uint8_t *in, size_t n) {
  for (size_t i = 0; i < n; i++) {
    int high = in[i] >> 4, low = in[i] & 15;
    out[2 * i] = high + (high < 10 ? '0' : 'a' - 10);
    out[2 * i + 1] = low + (low < 10 ? '0' : 'a' - 10);
  }
}
KERNEL void swap_bytes(uint32_t *out, const uint32_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = __builtin_bswap32(in[i]);
}
KERNEL void mirror(uint16_t *a, int n) {
  for (int i = 0, j = n - 1; i < j; i++, j--) {
    uint16_t kept = a[i];
    a[i] = a[j], a[j] = kept;
  }
}
KERNEL void ramp(float *out, float start, float slope, int n) {
  for (int i = 0; i < n; i++) out[i] = start + slope * i;
}

static int kernel(int which, const char **name, int *rounds, int n, int m) {
  ROW(mix, 210000, mix(data.s[0], data.s[1], data.s[2], n))
  ROW(darken, 400000, darken(data.b[0], data.b[1], data.b[2], n))
  ROW(average, 530000, average(data.b[0], data.b[1], data.b[2], n))
  ROW(volume, 50000, volume(data.s[0], data.s[1], 500 * m, n))
  ROW(clip, 190000, clip(data.b[0], data.i[0], n))
  ROW(normalise, 140000, normalise(data.f[0], data.b[0], n))
  ROW(widen, 65000, widen(data.d[0], data.f[0], data.i[0], n))
  ROW(luma, 38000, luma(data.b[0], data.b[1], n))
  ROW(swap_channels, 29000, swap_channels(data.b[0], data.b[1], n))
  ROW(premultiply, 290000, premultiply(data.b[0], data.b[1], data.b[2], n))
  ROW(pack_565, 62000, pack_565(data.w[0], data.u[0], n))
  ROW(split_stereo, 140000, split_stereo(data.s[0], data.s[1], data.s[2], n / 2))
  ROW(join_stereo, 160000, join_stereo(data.f[0], data.f[1], data.f[2], n / 2))
  ROW(decimate, 450000, decimate(data.f[0], data.f[1], n))
  ROW(deltas, 140000, deltas(data.i[0], data.i[1], n))
  ROW(sobel, 8000, sobel(data.b[0], data.b[1], 4 * m, m))
  ROW(overlay, 63000, overlay(data.u[0], data.u[1], n))
  ROW(translate, 49000, translate(data.b[0], data.b[1], data.b[2], n))
  ROW(to_hex, 93000, to_hex((char *)data.b[0], data.b[1], n))
  ROW(swap_bytes, 110000, swap_bytes(data.u[0], data.u[1], n))
  ROW(mirror, 69000, mirror(data.w[0], n))
  ROW(ramp, 120000, ramp(data.f[0], data.f[1][0], data.f[1][1], n))
  return 0;
}
