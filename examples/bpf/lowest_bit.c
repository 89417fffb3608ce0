// Keeps a packet if the lowest set bit of its length is among the first four. docs/bpf.md says how to load it.

struct xdp_md {
  unsigned data, data_end;
};

enum { XDP_DROP = 1, XDP_PASS = 2 };

__attribute__((section("xdp"))) int filter(struct xdp_md *packet) {
  unsigned length = (char *)(long)packet->data_end - (char *)(long)packet->data;
  return __builtin_ctzg(length, 32) < 4 ? XDP_PASS : XDP_DROP;
}

__attribute__((section("license"))) char LICENSE[] = "Dual MIT/GPL";
