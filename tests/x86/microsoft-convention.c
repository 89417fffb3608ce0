// The other side of `microsoft-convention.ll`. Each digit of a result stands for one argument.
#include <stdio.h>

#define MICROSOFT __attribute__((ms_abi))

typedef struct { long first, second, third; } Triple;
typedef float Vector __attribute__((vector_size(16)));

MICROSOFT double numbers(int, float, char, double, long, float);
MICROSOFT Triple structs(Triple, Vector, long, Triple);
MICROSOFT double list(int, ...);
MICROSOFT void preserve(void);

MICROSOFT double take_numbers(float a, long b, double c, char d, float e, int f) {
  return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
}

MICROSOFT Triple take_structs(Triple a, long b, Vector c, volatile Triple d) {
  Triple result = {a.third * 10 + b, c[3] * 10 + d.first, 0};
  d.first = 0;
  return result;
}

MICROSOFT double take_list(int count, ...) {
  __builtin_ms_va_list arguments;
  __builtin_ms_va_start(arguments, count);
  double digits = 0;
  while (count--) digits = digits * 10 + __builtin_va_arg(arguments, double);
  __builtin_ms_va_end(arguments);
  return digits;
}

void clobber(void) {
  __asm__ volatile("xorl %%esi, %%esi; xorl %%edi, %%edi; xorps %%xmm6, %%xmm6; xorps %%xmm15, %%xmm15"
                   ::: "rsi", "rdi", "xmm6", "xmm15");
}

static MICROSOFT __attribute__((noinline)) double preserved(void) {
  register long a __asm__("rsi") = 1, b __asm__("rdi") = 2;
  register Vector c __asm__("xmm6") = {0, 0, 0, 3}, d __asm__("xmm15") = {0, 0, 0, 4};
  __asm__ volatile("" : "+r"(a), "+r"(b), "+x"(c), "+x"(d));
  preserve();
  __asm__ volatile("" : "+r"(a), "+r"(b), "+x"(c), "+x"(d));
  return ((a * 10 + b) * 10 + c[3]) * 10 + d[3];
}

int main(void) {
  Triple triple = structs((Triple){1, 0, 0}, (Vector){0, 0, 0, 2}, 3, (Triple){0, 0, 4});
  printf("%g, %ld %ld %ld, ", numbers(1, 2, 3, 4, 5, 6), triple.first, triple.second, triple.third);
  printf("%g, %g\n", list(4, 1.0, 2.0, 3.0, 4.0), preserved());
}
