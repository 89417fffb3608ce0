# NEEDS: clang g++ readelf
echo '#include <stdexcept>' > all.h
echo 'void fail() { throw std::runtime_error("four"); }' > fail.cc
cat > main.cc <<'END'
void fail();
int main() { try { fail(); } catch (const std::exception &e) { return std::string(e.what()).size(); } }
END
bezoar c++ -O2 -x c++-header all.h -o all.h.pch
bezoar c++ -O2 -flto -include all.h -c main.cc fail.cc
is_ours main.o
for flag in -fno-lto -flto; do
  exits 0 bezoar c++ $flag main.o fail.o
  test ! -s said
  exits 4 ./a.out
done
