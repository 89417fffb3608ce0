unsigned counter_add(unsigned, unsigned);

unsigned twice(unsigned number) { return counter_add(number, number); }
