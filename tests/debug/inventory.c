// The source of inventory.ll: clang -g -S -emit-llvm -Xclang -disable-O0-optnone -fdebug-compilation-dir=.
struct item { const char *name; unsigned count : 4; enum { NEW, USED } state; long sizes[3]; };
_Thread_local int visits = 7;

__attribute__((noinline)) void pause(void) { __asm__ volatile(""); }

static inline __attribute__((always_inline)) long scaled(long size, int factor) {
  pause();
  return size * factor;
}

__attribute__((noinline)) long weigh(struct item item, int factor) {
  long total = 0;
  for (int index = 0; index < factor; index++)
    total += scaled(item.sizes[index], factor);
  return total + visits;
}

int main(int count, char **words) {
  struct item bolt = {"bolt", 9, USED, {10, 20, 30}};
  return weigh(bolt, count + 2);
}
