# NEEDS: clang
cat > a.c <<'END'
void say(int);
void four(int *p) {
  for (int i = 0; i < 4; i++) p[i] += i;
}
void any(int n) {
#pragma clang loop unroll(full)
  for (int i = 0; i < n; i++) say(i);
}
END
exits 0 bezoar cc -O2 -c a.c -Werror
said '^warning: the loop is not unrolled.*-Wpass-failed'
exits 1 bezoar cc -O2 -c a.c -Werror=pass-failed
exits 0 bezoar cc -O2 -c a.c -Wno-pass-failed
test ! -s said

exits 0 bezoar cc -O2 -c a.c -w -Rpass=unroll
said '^remark: the loop is unrolled fully'
said 'from a.c:3:3'
exits 0 bezoar cc -O2 -c a.c -w -Rpass-missed=unroll
said '^remark: the loop is not unrolled'
said 'from a.c:7:3'
exits 0 bezoar cc -O2 -c a.c -w -Rpass=unroll -fno-unroll-loops
test ! -s said
exits 0 bezoar cc -O2 -c a.c -w -Rpass=unroll -Rno-pass
test ! -s said

# The bitcode of a fat object is fitted to the machine only at the link, and so is not unrolled twice.
cat > main.c <<'END'
int main(int count, char **words) {
  volatile int sum = 0;
  for (int i = 0; i < count; i++) sum = i;
  return sum;
}
END
exits 0 bezoar cc -O2 -flto -Rpass=unroll -c main.c
said 'with a remainder loop'
exits 0 bezoar cc -O2 -flto -Rpass=unroll main.o -o main
said 'with a remainder loop'
exits 2 ./main a b

cat > sum.c <<'END'
void add(int *restrict a, int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
void add_four(int *restrict a, int *restrict b) { a[0] += b[0], a[1] += b[1], a[2] += b[2], a[3] += b[3]; }
END
bezoar cc -O2 -S sum.c -fno-vectorize -fno-slp-vectorize
exits 1 grep paddd sum.s
