; RUN: opt -disable-output -mcpu=hasswell
; RUN: opt -disable-output -mattr=+axv2
target triple = "x86_64-unknown-linux-gnu"
