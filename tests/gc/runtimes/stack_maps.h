// Reads version 3 of the stack map format.

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REGISTER = 1, DIRECT, INDIRECT, CONSTANT, CONSTANT_INDEX };
enum { RBP = 6, RSP = 7, R11 = 11, XMM0 = 17 };

typedef struct { uint8_t kind, reserved; uint16_t size, reg, reserved2; int32_t offset; } Location;
typedef struct { uint16_t reg; uint8_t reserved, size; } LiveOut;
typedef struct { char *address; uint64_t stack_size, record_count; } Function;
typedef struct { uint64_t id; uint32_t offset; uint16_t flags, count; Location locations[]; } Record;
typedef struct { uint32_t version, function_count, constant_count, record_count; Function functions[]; } Header;

// A record, with what follows it and what its function says.
typedef struct { Record *record; char *address; uint64_t stack_size; int live_count; LiveOut *live; } Site;

extern Header __LLVM_StackMaps;
static int64_t *constants;
static Site *sites, *sites_end;

static void *aligned(void *pointer) { return (void *)(((uintptr_t)pointer + 7) & -8); }

static void read_stack_maps(void) {
  Header *header = &__LLVM_StackMaps;
  assert(header->version == 3);
  constants = (int64_t *)(header->functions + header->function_count);
  sites = sites_end = calloc(header->record_count, sizeof *sites);
  Record *record = (Record *)(constants + header->constant_count);
  for (Function *function = header->functions; function < (Function *)constants; function++)
    for (uint64_t index = 0; index < function->record_count; index++) {
      uint16_t *tail = aligned(record->locations + record->count);
      LiveOut *live = (LiveOut *)(tail + 2);
      *sites_end++ = (Site){record, function->address + record->offset, function->stack_size, tail[1], live};
      record = aligned(live + tail[1]);
    }
  assert(sites_end == sites + header->record_count);
}
