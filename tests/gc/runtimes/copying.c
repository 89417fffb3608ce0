// A copying collector (Cheney, 1970) that finds its roots through statepoints. With an argument it moves every object at
// every safepoint, and overwrites the old copies. Without one it never runs.

#include "stack_maps.h"
#include <unwind.h>

typedef struct Object { struct Object *moved, *references[4]; uint64_t numbers[4]; } Object;
typedef struct { uint64_t number; Object *object; } Pair;

// A stale pointer shows until its space comes round again.
enum { SPACES = 13, CAPACITY = 1 << 16 };
static Object spaces[SPACES][CAPACITY], *space = spaces[0], *top = spaces[0];
static uint64_t collections, checksum;
static int moves;

// The caller's stack pointer, above its return address.
#define CALLER ((char *)__builtin_frame_address(0) + 16)

static Site *site_of(char *frame) {
  for (Site *site = sites; site < sites_end; site++)
    if (site->address == ((char **)frame)[-1]) return site;
  return 0;
}

static char **slot(char *frame, Location *location) {
  assert(location->kind == INDIRECT && location->reg == RSP);
  return (char **)(frame + location->offset);
}

static Object *evacuate(Object *old) {
  if (!old) return 0;
  assert(old >= space && old < space + CAPACITY && ((char *)old - (char *)space) % sizeof *old == 0);
  if (!old->moved) *top = *old, old->moved = top++;
  return old->moved;
}

// Pairs may share a base, so all are read before any is written. A base has to move even if it has no pair of its own,
// since the next collection may find the frame at the same statepoint.
static void relocate(char *frame, Record *record) {
  Location *first = record->locations + 3 + record->locations[2].offset, *end = record->locations + record->count;
  char *results[4 * record->count];
  for (int writes = 0; writes < 2; writes++) {
    char **result = results;
    for (Location *pair = first; pair < end; pair += 2)
      for (int lane = 0; pair[0].kind == INDIRECT && lane < pair[1].size / 8; lane++, result += 2) {
        char **base = slot(frame, pair) + lane, **derived = slot(frame, pair + 1) + lane;
        if (writes) *base = result[0], *derived = result[1];
        else result[0] = (char *)evacuate((Object *)*base), result[1] = result[0] + (*derived - *base);
      }
  }
}

static void collect_from(char *frame) {
  if (!moves) return;
  Object *old_top = top, *next = top = spaces[++collections % SPACES];
  assert(site_of(frame));
  for (Site *site; (site = site_of(frame)); frame += site->stack_size + 8) relocate(frame, site->record);
  for (Object *object = next; object < top; object++)
    for (int index = 0; index < 4; index++) object->references[index] = evacuate(object->references[index]);
  memset(space, 0xdb, (char *)old_top - (char *)space);
  space = next;
}

static Object *make(uint64_t number) {
  assert(top < space + CAPACITY);
  *top = (Object){0, {top, top, top, top}, {number, number + 1, number * 3, ~number}};
  return top++;
}

void collect(void) { collect_from(CALLER); }
Object *allocate(uint64_t number) { return collect_from(CALLER), make(number); }
Pair allocate_pair(uint64_t number) { return collect_from(CALLER), (Pair){number, make(number)}; }
void observe(uint64_t number) { checksum = (checksum ^ number) * 0x100000001b3 + (checksum >> 29); }

// Combines the caller's `deopt` state, which is an object and two numbers.
uint64_t inspect(void) {
  collect_from(CALLER);
  Location *state = site_of(CALLER)->record->locations + 3;
  assert(state[-1].offset == 3);
  uint64_t sum = ((Object *)*slot(CALLER, state))->numbers[1];
  for (Location *it = state + 1; it < state + 3; it++)
    sum += it->kind == CONSTANT ? it->offset
         : it->kind == CONSTANT_INDEX ? constants[it->offset]
         : (int64_t)*slot(CALLER, it);
  return sum;
}

static _Unwind_Reason_Code go_on() { return _URC_NO_REASON; }

// A forced unwind enters the first cleanup, which need not resume it.
void throw_if_odd(uint64_t number) {
  static struct _Unwind_Exception exception;
  collect_from(CALLER);
  if (number % 2) _Unwind_ForcedUnwind(&exception, (_Unwind_Stop_Fn)go_on, 0), abort();
}

void start(void);
#pragma weak __LLVM_StackMaps

int main(int count, char **arguments) {
  moves = count > 1;
  if (&__LLVM_StackMaps) read_stack_maps();
  start();
  assert(moves == (collections > 0));
  printf("%016lx\n", checksum);
}
