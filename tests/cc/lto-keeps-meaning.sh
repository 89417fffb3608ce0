# NEEDS: clang ld objcopy
# Optimising at the link must not undo what the linker, or a tool before it, does to the objects.
echo 'int value(void); int main(void) { return value(); }' > main.c
echo 'int value(void) { return 1; }' > one.c
echo 'int value(void) { return 2; }' > two.c
echo '__attribute__((weak)) int value(void) { return 3; }' > weak.c
echo 'int __real_value(void); int __wrap_value(void) { return 10 + __real_value(); }' > wrap.c
bezoar cc -O2 -flto -c main.c one.c weak.c wrap.c
bezoar cc -O2 -c two.c
gives() { result=$1; shift; exits 0 bezoar cc -O2 -flto "$@"; test ! -s said; exits $result ./a.out; }

gives 11 main.o one.o wrap.o -Wl,--wrap=value
gives 2 main.o weak.o two.o
gives 1 main.o weak.o one.o
gives 2 main.o two.o one.o -Wl,-z,muldefs

# Of two weak definitions the first counts, whichever of them has bitcode.
echo '__attribute__((weak)) int value(void) { return 4; }' > plain.c
bezoar cc -O2 -c plain.c
gives 4 main.o plain.o weak.o
gives 3 main.o weak.o plain.o

ar rcs one.a one.o
ar rcs two.a two.o
gives 2 main.o two.a one.a
gives 1 main.o one.a two.a

objcopy --weaken one.o weakened.o
gives 2 main.o weakened.o two.o
ld -r main.o two.o -o joined.o
gives 2 joined.o
bezoar cc -flto -r main.o one.o -o joined.o
gives 1 joined.o

echo '__attribute__((section("items"))) int item = 5;' > item.c
echo 'extern int __start_items[]; int value(void) { return *__start_items; }' > items.c
gives 5 main.o item.c items.c

echo 'int hidden = 9;' > hidden.c
echo 'int value(void) { int x; __asm__("movl hidden(%%rip), %0" : "=r"(x)); return x; }' > assembly.c
gives 9 main.o hidden.c assembly.c

# What clang itself makes is bitcode alone.
bezoar cc -O2 -c -emit-llvm one.c -o bitcode.o
gives 1 main.o bitcode.o
bezoar cc -O2 -c -emit-llvm main.c -o main.bc.o
ar rcS libbitcode.a bitcode.o
gives 1 main.bc.o -L. -lbitcode
gives 2 main.bc.o two.o -L. -lbitcode
