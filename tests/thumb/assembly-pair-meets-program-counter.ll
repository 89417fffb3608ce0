; RUN: llc -mtriple=thumbv7-unknown-linux-gnueabihf -o /dev/null

define i64 @pair() {
  %pair = call i64 asm "", "={lr}"() ; <- ERROR
  ret i64 %pair
}
