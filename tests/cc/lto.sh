# NEEDS: clang ar nm readelf
echo 'int twice(int x) { return 2 * x; }' > twice.c
echo 'int twice(int); int main(int count, char **words) { return twice(count + 2); }' > main.c
echo 'int absent(void); int spare(void) { return absent(); }' > spare.c
echo 'int twice(int); int four(void) { return twice(2); }' > native.c
bezoar cc -O2 -fPIC -c native.c
links() { exits 0 bezoar cc -O2 "$@"; test ! -s said; exits 6 ./a.out; }
is_inlined() { readelf -SW a.out | lacks bezoar; objdump -d a.out | lacks 'call.*<twice'; }

for lto in -flto -flto=thin; do
  bezoar cc -O2 -fPIC $lto -c main.c twice.c spare.c
  nm twice.o | grep 'T twice'
  rm -f *.a
  ar rcs libsome.a twice.o spare.o
  ar rcsT thin.a twice.o spare.o
  ar rcs whole.a twice.o native.o
  for inputs in twice.o '-L. -lsome' thin.a '-static libsome.a' '-Wl,--whole-archive whole.a -Wl,--no-whole-archive'; do
    links $lto main.o $inputs
    case $inputs in *whole*) nm a.out | grep 'T four';; *) is_inlined;; esac
  done
done
links -flto main.c twice.c
is_inlined
nm a.out | lacks twice
links main.o libsome.a
nm a.out | grep 'T twice'

# What others may need stays.
for reason in native.o -rdynamic -Wl,-u,twice -Wl,--defsym=other=twice; do
  links -flto main.o twice.o $reason
  nm a.out | grep 'T twice'
done
bezoar cc -shared native.o -o libnative.so
links -flto main.o twice.o -L. -Wl,--no-as-needed,-rpath,'$ORIGIN' -lnative
nm -D a.out | grep 'T twice'

echo '{ global: four; local: *; };' > exports.map
bezoar cc -O2 -flto -fPIC -shared native.c twice.o -Wl,--version-script=exports.map -o libfour.so
nm -D libfour.so | grep 'T four'
nm libfour.so | lacks twice

exits 1 bezoar cc -flto main.o
said 'undefined.*twice'
