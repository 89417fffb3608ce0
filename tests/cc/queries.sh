# NEEDS: clang
echo 'int main(void) { return ANSWER; }' > a.c
bezoar cc --version | grep 'clang version'
bezoar cc --help | grep -e '-fsyntax-only'
bezoar cc -dumpversion | grep '^[12][0-9]\.'
test -f "$(bezoar cc -print-file-name=libc.so)"
bezoar cc -Wl,--version | grep -e 'GNU' -e LLD
bezoar cc -DANSWER=5 -E a.c | grep 'return 5'
bezoar cc -xc -DANSWER=5 -E - < a.c | grep 'return 5'
exits 0 bezoar cc -v
said '^Target: '
exits 0 bezoar cc '-###' a.c
said '"-cc1"'
test ! -e a.out

# CMake and libtool read this.
exits 0 bezoar c++ -v -DANSWER=0 -x c++ a.c
said '^Target: '
said '^#include <...> search starts here'
said 'ld" .* -L.* -l[a-z]*c++ '
