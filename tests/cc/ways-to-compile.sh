# NEEDS: clang readelf as
echo 'int seven(void) { return 7; }' > seven.c
echo 'int seven(void); int main(void) { return seven(); }' > main.c

mkdir out
bezoar cc -O2 -MMD -c seven.c -o out/first.o
is_ours out/first.o
test "$(cat out/first.d)" = 'out/first.o: seven.c'

# With one start of clang or with two, the object is the same.
echo '-O2 -MMD -c seven.c -o out/second.o' > arguments
bezoar cc @arguments
cmp out/first.o out/second.o
bezoar cc -O2 -c "$PWD/seven.c" -o - | cmp - out/first.o

for stream in - /dev/stdout; do
  test "$(bezoar cc -O2 -MMD -MF $stream -c seven.c -o out/third.o)" = 'out/third.o: seven.c'
  cmp out/first.o out/third.o
done

bezoar cc -c main.c seven.c
bezoar cc main.o seven.o
exits 7 ./a.out

for flags in -O0 '-Og -g' '-Os -static' '-g -gsplit-dwarf -gz' '-O2 -g -fno-integrated-as' '-O2 -g -save-temps'; do
  exits 0 bezoar cc $flags main.c seven.c -o program
  test ! -s said
  is_ours program
  exits 7 ./program
done

bezoar cc -O2 -g -S seven.c
as seven.s -o seven.o
bezoar cc -x c - -x none seven.o < main.c
exits 7 ./a.out
bezoar cc main.c seven.s
exits 7 ./a.out

bezoar cc -O2 -fPIC -shared seven.c -o libseven.so
bezoar cc main.c -L. -lseven -Wl,-rpath,'$ORIGIN'
exits 7 ./a.out

bezoar cc -c seven.c -o /dev/null
bezoar cc -MJ entry.json -c seven.c
grep '"file": "seven.c"' entry.json
bezoar cc -S -emit-llvm seven.c
CC='bezoar cc' bezoar build seven.ll -- main.c
exits 7 ./a.out

# More arguments than the system allows.
awk 'BEGIN { for (i = 0; i < 40000; i++) printf "-Wl,-rpath-link=/%0200d\n", 0 }' > long
bezoar cc main.o seven.o @long
exits 7 ./a.out
