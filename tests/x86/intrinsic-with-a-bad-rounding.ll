; RUN: llc -mattr=+avx512f -o /dev/null

define <8 x double> @root(<8 x double> %square) {
  %root = call <8 x double> @llvm.x86.avx512.sqrt.pd.512(<8 x double> %square, i32 1) ; <- ERROR
  ret <8 x double> %root
}
