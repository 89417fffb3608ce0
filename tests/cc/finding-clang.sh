# Scripts stand in for clang.
mkdir bin
ln -s "$(command -v bezoar)" bin/bezoar
stand_in() { printf '#!/bin/sh\n%s\n' "$2" > bin/$1; chmod +x bin/$1; }
alone() { env -u BEZOAR_CLANG PATH="$PWD/bin" "$@"; }

exits 1 alone bezoar cc -c a.c
said 'not installed'
said 'apt install clang-22'

ln -s bezoar bin/clang
exits 1 alone bezoar cc -c a.c
said 'not installed'
rm bin/clang

stand_in clang-23 'exit 9'
exits 1 alone bezoar c++ --version
said 'is clang 23, which is too new'

stand_in clang 'echo "Some clang version 13.0.1" >&2'
exits 1 alone bezoar cc -c a.c
said 'is clang 13, which is too old'

stand_in clang 'exec bezoar cc "$@"'
exits 1 alone bezoar cc -c a.c
said 'leads back to bezoar'

stand_in clang-15 'echo 15 "$@"'
stand_in clang-19 'echo 19 "$@"'
test "$(alone bezoar cc --fallback -E -help)" = '19 -E -help'
test "$(alone BEZOAR_CLANG=clang-15 bezoar cc -E)" = '15 -E'
bezoar links bin
test "$(alone bezoar-c++ -E)" = '19 --driver-mode=g++ -E'

exits 1 alone BEZOAR_CLANG=gone bezoar cc -E
said 'BEZOAR_CLANG names `gone`'
exits 1 alone bezoar cc --interpret a.c
said '`--interpret` is not supported'
