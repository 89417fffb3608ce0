# NEEDS: clang
# Each message appears once, and a failure leaves no output.
echo 'int main(void) { return 0; }' > good.c
echo 'int broken(void) { return; } }' > bad.c
echo 'int absent(void); int main(void) { return absent(); }' > lonely.c

exits 1 bezoar cc
said 'no input files'
exits 1 bezoar cc -c gone.c good.c
said "no such file or directory: 'gone.c'"
test ! -e good.o
exits 1 bezoar cc -fno-such-thing -c good.c
said 'unknown argument'
exits 0 bezoar cc -c good.c -lm
said "'linker' input unused"
test "$(wc -l < said)" = 1
exits 1 bezoar cc -Werror -c good.c -lm

touch bad.o
exits 1 bezoar cc -c bad.c
said 'extraneous closing brace'
test ! -e bad.o

rm -f good.o
exits 1 bezoar cc -c bad.c good.c
test -e good.o
exits 1 bezoar cc bad.c good.c
lacks 'failed' < said

exits 1 bezoar cc lonely.c
said 'undefined.*absent'
said 'failed with exit status 1'
test ! -e a.out
exits 1 bezoar cc -c good.c -o nowhere/good.o
said 'cannot write `nowhere/good.o`'
