// An XDP program of a usual kind: it parses headers, keeps counts for each flow in a map, and limits their rates.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;

struct xdp_md { u32 data, data_end; };
struct ethernet { u8 addresses[12]; u16 protocol; };
struct ip { u8 length : 4, version : 4, service; u16 size, id, fragment; u8 hops, protocol; u16 sum; u32 from, to; };
struct ports { u16 from, to; };
struct flow { u32 from, to; struct ports ports; u32 protocol; };
struct counts { u64 packets, bytes, tokens, last_seen, sizes[8]; };

enum { DROP = 1, PASS = 2, HASH_MAP = 1, TCP = 6, UDP = 17, BURST = 64 };

__attribute__((section(".maps"))) struct {
  int (*type)[HASH_MAP], (*max_entries)[4096];
  struct flow *key;
  struct counts *value;
} flows;

__attribute__((section("license"))) char LICENSE[] = "Dual MIT/GPL";
const volatile u64 nanoseconds_per_token = 1000;

static void *(*const look_up)(void *map, const void *key) = (void *)1;
static long (*const update)(void *map, const void *key, const void *value, u64 flags) = (void *)2;
static u64 (*const now)(void) = (void *)5;

static int is_intact(const struct ip *header) {
  u32 sum = 0;
  for (unsigned word = 0; word < sizeof *header / 2; word++) sum += ((const u16 *)header)[word];
  return (u16)(sum + (sum >> 16)) == 0xffff;
}

static __attribute__((noinline)) int admit(struct counts *counts, u32 size) {
  u64 time = now(), tokens = counts->tokens + (time - counts->last_seen) / nanoseconds_per_token;
  __sync_fetch_and_add(&counts->packets, 1);
  __sync_fetch_and_add(&counts->bytes, size);
  counts->sizes[size >> 8 & 7]++;
  if (tokens == 0) return DROP;
  counts->tokens = (tokens < BURST ? tokens : BURST) - 1;
  counts->last_seen = time;
  return PASS;
}

__attribute__((section("xdp"))) int limit(struct xdp_md *packet) {
  void *end = (void *)(long)packet->data_end;
  struct ethernet *frame = (void *)(long)packet->data;
  struct ip *header = (void *)(frame + 1);
  if ((void *)(header + 1) > end || frame->protocol != __builtin_bswap16(0x800)) return PASS;
  if (header->length < 5 || (header->length == 5 && !is_intact(header))) return DROP;
  struct flow flow = {header->from, header->to, {}, header->protocol};
  struct ports *ports = (void *)header + 4 * header->length;
  if ((flow.protocol == TCP || flow.protocol == UDP) && (void *)(ports + 1) <= end) flow.ports = *ports;
  struct counts *counts = look_up(&flows, &flow);
  if (counts) return admit(counts, __builtin_bswap16(header->size));
  return update(&flows, &flow, &(struct counts){.tokens = BURST, .last_seen = now()}, 0) == 0 ? PASS : DROP;
}
