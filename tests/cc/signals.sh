# A signal leaves no temporary file and no part of an output. A script stands in for clang and for the linker.
cat > clang <<'END'
#!/bin/sh
if [ "$1" = '-###' ]; then echo " \"$0\" \"$TMPDIR\" \"-o\" \"out\"" >&2; exit; fi
mkdir "$1/inner"
touch "$1/a.o" "$1/inner/b.o" out
kill -TERM $PPID
END
chmod +x clang
exits 143 env BEZOAR_CLANG=./clang bezoar cc a.o
test ! -e out
