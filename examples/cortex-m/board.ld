/* The LM3S6965 evaluation board: flash from 0, and 64 KiB of RAM. */
ENTRY(reset)
stack_top = 0x20010000;
SECTIONS {
  .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
  /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
