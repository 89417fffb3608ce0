//! Lists the functions of the C, POSIX and C++ libraries, whose meaning a transformation may have used.

const PREFIXES: &str = "_Z __ _IO_ str mem wcs wmem objc_ pthread_ posix_ vec_ fget fput fseek ftell";

const NAMES: &str = "abort abs access aligned_alloc atexit atof atoi atol atoll bcmp bcopy bsearch bzero calloc chmod \
    chown clearerr close closedir ctermid exit _Exit _exit fclose fdopen feof ferror fflush ffs ffsl ffsll fileno \
    fiprintf flockfile fls flsl flsll fopen fopen64 fork fprintf fread fread_unlocked free fscanf fsetpos fstat fstat64 \
    fstatvfs ftrylockfile funlockfile fwrite fwrite_unlocked htonl htons iprintf isalnum isalpha isascii isdigit islower \
    isspace isupper labs lchown llabs lstat malloc mkdir mktime ntohl ntohs open open64 opendir pclose perror popen \
    pread printf pvalloc pwrite qsort read readlink realloc reallocarray reallocf realpath remove rename rewind rmdir \
    scanf setbuf setitimer setvbuf siprintf snprintf sprintf sscanf stat stat64 statvfs stpcpy stpncpy system times \
    tmpfile toascii tolower toupper uname ungetc unlink unsetenv utime utimes valloc vfprintf vfscanf vprintf vscanf \
    vsnprintf vsprintf vsscanf write getc getc_unlocked getchar getchar_unlocked getenv getitimer getlogin_r getpwnam \
    gets gettimeofday putc putc_unlocked putchar putchar_unlocked puts";

/// Each also with an `f` or an `l` after it.
const MATHEMATICS: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf erfc exp exp10 \
    exp2 expm1 fabs fdim floor fma fmax fmaximum_num fmin fminimum_num fmod frexp hypot ilogb ldexp lgamma llrint \
    llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint \
    round roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// Errs toward yes, which can only cost a counterexample.
pub fn is_library(name: &[u8]) -> bool {
    let words = |list: &'static str| list.split(' ').map(str::as_bytes);
    words(PREFIXES).any(|prefix| name.starts_with(prefix) && (prefix != b"_Z" || is_standard_cxx(name)))
        || words(NAMES).any(|known| known == name)
        || words(MATHEMATICS).any(|stem| matches!(name.strip_prefix(stem), Some(b"" | b"f" | b"l")))
}

/// The functions that do so, whether or not they say it.
pub fn returns_twice(name: &[u8]) -> bool {
    let stem = &name[name.iter().take_while(|&&byte| byte == b'_').count()..];
    matches!(stem, b"setjmp" | b"sigsetjmp" | b"savectx" | b"vfork" | b"getcontext" | b"llvm.eh.sjlj.setjmp")
}

/// `new`, `delete`, or a name in `std`.
fn is_standard_cxx(name: &[u8]) -> bool {
    matches!(name.get(2), Some(b'n' | b'd' | b'S'))
}
