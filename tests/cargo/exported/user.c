#include <stdio.h>

unsigned distinct_words(void);

int main(void) { printf("%u\n", distinct_words()); }
