# NEEDS: clang readelf
cat > a.c <<'END'
int zeros[100], order;
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }
__attribute__((constructor)) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor)) static void third(void) { order = order * 10 + 3; }
int main(void) { return order + zeros[1]; }
END
sections() { bezoar cc "$@" -c a.c; readelf -SW a.o; }
sections -ffunction-sections | grep '\.text\.main'
sections -fdata-sections | grep '\.bss\.zeros'
test "$(sections -ffunction-sections -fno-unique-section-names | grep -c ' \.text ')" -ge 4
sections -fno-zero-initialized-in-bss | grep ' \.data .* 0001[9a]. '
sections -fno-use-init-array | grep '\.ctors\.65434'
bezoar cc a.o
exits 123 ./a.out

# A function's own features outrank the command line's.
cat > wide.c <<'END'
typedef float eight __attribute__((vector_size(32)));
__attribute__((target("avx"))) void twice(eight *x) { *x += *x; }
END
bezoar cc -O2 -mno-avx -S wide.c -o - | grep ymm

cat > intel.c <<'END'
__asm__(".globl six\nsix: mov eax, 6\nret");
int six(void);
int main(void) { int x = six(); __asm__("add %0, 2" : "+r"(x)); return x; }
END
bezoar cc -masm=intel intel.c
exits 8 ./a.out

bezoar cc -g -ffile-prefix-map="$PWD"=/elsewhere -c "$PWD/a.c"
lacks "$PWD" < a.o

echo 'int next(int x) { return x + 1; }' > next.c
bezoar cc --target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard -O2 -c next.c
readelf -A next.o | grep 'VFP registers'
bezoar cc --target=bpf -O2 -g -c next.c
readelf -S next.o | grep BTF
exits 1 bezoar cc --target=powerpc64le-linux-gnu -c next.c
said 'powerpc64le'
