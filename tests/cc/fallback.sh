# NEEDS: clang readelf
echo '__attribute__((regcall)) int odd(int x) { int unused; return x; }' > odd.c
echo 'int main(void) { return 0; }' > plain.c

exits 1 bezoar cc -c odd.c
said 'x86_regcallcc'
said '^error: .*odd.* in .odd.c'
said '--fallback'
test ! -e odd.o

echo 'void own(void) { __asm__("frobnicate"); }' > own.c
exits 1 bezoar cc -c own.c
said '^error: .*`own` in `own.c`.*frobnicate'

exits 0 bezoar cc --fallback -Wall -c odd.c plain.c
said 'clang compiles `odd.c`'
said 'unused variable'
readelf -p .comment odd.o | lacks bezoar
is_ours plain.o

exits 0 bezoar cc --fallback -flto -x c -c - -o piped.o < odd.c
readelf -s piped.o | grep '__regcall.*odd'

for option in -fsanitize=address --coverage -fprofile-generate -femulated-tls -fstack-usage '-mllvm -enable-misched'; do
  exits 1 bezoar cc $option -c plain.c
  said 'cannot compile `plain.c` with'
done
exits 0 bezoar cc --fallback -fstack-usage -c plain.c
said 'clang compiles `plain.c`'
test -s plain.su
