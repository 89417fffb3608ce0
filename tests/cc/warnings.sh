# NEEDS: clang
cat > a.c <<'END'
void use(char *);
void old(void) __attribute__((warning("do not")));
void large(void) { char room[999]; use(room); }
void stale(void) { old(); }
END
exits 0 bezoar cc -c a.c -Wframe-larger-than=500
said '^warning: .*@large.*-Wframe-larger-than'
said '^warning: .*do not'
said 'in @stale'
exits 0 bezoar cc -c a.c -Wframe-larger-than=500 -Werror -w
test ! -s said
exits 1 bezoar cc -c a.c -Wframe-larger-than=500 -Werror -Wno-error=attribute-warning
said '^error: .*@large'
said '^warning: .*do not'
test ! -e a.o
exits 0 bezoar cc -c a.c -Werror -Wno-attribute-warning
test ! -s said

echo 'void f(void) { __asm__(".warning \"look\""); }' > b.c
exits 1 bezoar cc -c b.c -Wa,--fatal-warnings
said '^error: .*look'
