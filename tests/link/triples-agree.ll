; RUN: link -o /dev/null triples-agree.part
target triple = "x86_64-unknown-linux-gnu"
