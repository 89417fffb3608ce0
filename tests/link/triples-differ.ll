; RUN: link -o /dev/null triples-differ.part
; The two pass floats in different registers.
target triple = "thumbv7em-none-eabihf"
