// Overwrites each site of `patching.ll` with a trap, and plays its part in the signal handler.

#define _GNU_SOURCE
#include "stack_maps.h"
#include <signal.h>
#include <sys/mman.h>

enum { VALUES = 1, CROWD, ANY_REGISTER, CALL, STATEPOINT, SITE_BYTES = 16 };

static mcontext_t *machine;
static int visits;

static void *place_of(int reg) {
  static const int general[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  return reg < XMM0 ? (void *)&machine->gregs[general[reg]] : &machine->fpregs->_xmm[reg - XMM0];
}

static char *address_of(Location it) { return *(char **)place_of(it.reg) + it.offset; }
static void *bytes_of(Location it) { return it.kind == REGISTER ? place_of(it.reg) : address_of(it); }

static int64_t number_at(Location it) {
  if (it.kind == CONSTANT || it.kind == CONSTANT_INDEX) return it.kind == CONSTANT ? it.offset : constants[it.offset];
  if (it.kind == DIRECT) return (int64_t)address_of(it);
  int64_t number = 0;
  memcpy(&number, bytes_of(it), it.size < 8 ? it.size : 8);
  return number;
}

static void check_values(Location *at) {
  assert((number_at(at[0]) & 1) == 1 && number_at(at[1]) == 7 && number_at(at[2]) == 7 && at[2].size == 4);
  assert(*(float *)bytes_of(at[3]) == 7 && *(double *)bytes_of(at[4]) == 7);
  assert(!memcmp(bytes_of(at[5]), (int[]){0, 0, 7, 0}, 16));
  assert(at[6].kind == DIRECT && at[6].reg == RBP && *(int64_t *)number_at(at[6]) == 7);
  assert(at[7].kind == CONSTANT && number_at(at[7]) == -1);
  assert(at[8].kind == CONSTANT_INDEX && number_at(at[8]) == 1L << 40);
  assert(number_at(at[9]) == (int64_t)&__LLVM_StackMaps);
  assert(at[10].size == 16 && !memcmp(bytes_of(at[10]), (int64_t[]){0, 7}, 16));
  assert(at[11].size == 16 && ((int64_t *)bytes_of(at[11]))[1] == 7);
}

// Patched code may use every register that is not live.
static void destroy_dead_registers(Site *site) {
  for (int reg = 0; reg < XMM0 + 16; reg++) {
    int is_live = reg == RSP || reg == XMM0 - 1;
    for (int index = 0; index < site->live_count; index++) is_live |= site->live[index].reg == reg;
    if (!is_live) memset(place_of(reg), 0xdb, reg < XMM0 ? 8 : 16);
  }
}

static char *start_of(Site *site) { return site->address - (site->record->id == STATEPOINT ? SITE_BYTES : 0); }

static void handle(int signal, siginfo_t *info, void *context) {
  machine = &((ucontext_t *)context)->uc_mcontext;
  Site *site = sites;
  while (start_of(site) != (char *)machine->gregs[REG_RIP]) assert(++site < sites_end);
  Location *at = site->record->locations;
  int64_t first = machine->gregs[REG_RDI], result;
  switch (site->record->id) {
  case VALUES: check_values(at); break;
  case CROWD:
    assert(site->record->count == 80);
    for (int index = 0; index < 80; index++) assert(number_at(at[index]) == 7 + index % 20);
    break;
  case ANY_REGISTER:
    assert(at[0].kind == REGISTER && at[1].kind == REGISTER && at[2].kind == REGISTER && at[1].reg != R11);
    result = number_at(at[1]) * *(double *)bytes_of(at[2]) + number_at(at[3]);
    destroy_dead_registers(site);
    *(int64_t *)place_of(at[0].reg) = result;
    break;
  case CALL:
    result = first + *(int64_t *)machine->gregs[REG_RSP] + number_at(at[0]);
    destroy_dead_registers(site);
    machine->gregs[REG_RAX] = result;
    break;
  case STATEPOINT: machine->gregs[REG_RAX] = first + number_at(at[3]); break;
  }
  machine->gregs[REG_RIP] += SITE_BYTES;
  visits++;
}

int64_t values(int64_t), crowd(int64_t), patch_points(int64_t), statepoint(int64_t);
int64_t negate(int64_t number) { return -number; }

int main(void) {
  read_stack_maps();
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, 0);
  for (Site *site = sites; site < sites_end; site++) {
    if (site->record->id > STATEPOINT) continue;
    char *start = start_of(site), *page = (char *)((uintptr_t)start & -4096);
    assert(!mprotect(page, start + SITE_BYTES - page, PROT_READ | PROT_WRITE | PROT_EXEC));
    for (int offset = 0; offset < SITE_BYTES; offset += 2) memcpy(start + offset, "\x0f\x0b", 2);
  }
  assert(values(7) == 7 && crowd(7) == 330 && statepoint(7) == 15);
  // 8 * 7.0 + 9, then that + 10 + 8, negated, and then 7 + 8 + 9 + 10 more.
  assert(patch_points(7) == -49);
  assert(visits == 5);
  puts("ok");
}
