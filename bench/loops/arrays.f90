! Fortran's loops and array expressions, on arrays of explicit and of assumed shape.
! Without arguments the program lists its kernels. With a name it repeats that one and prints a checksum.
module kernels
  implicit none
contains
  subroutine daxpy(n, a, x, y)
    integer, intent(in) :: n
    real(8), intent(in) :: a, x(n)
    real(8), intent(inout) :: y(n)
    integer :: i
    do i = 1, n
      y(i) = y(i) + a * x(i)
    end do
  end subroutine

  subroutine assumed_shape(out, a, b)
    real, intent(out) :: out(:)
    real, intent(in) :: a(:), b(:)
    out = a * b + 2.0
  end subroutine

  subroutine jacobi(m, out, u)
    integer, intent(in) :: m
    real(8), intent(inout) :: out(m, m)
    real(8), intent(in) :: u(m, m)
    integer :: i, j
    do j = 2, m - 1
      do i = 2, m - 1
        out(i, j) = 0.25d0 * ((u(i - 1, j) + u(i + 1, j)) + (u(i, j - 1) + u(i, j + 1)))
      end do
    end do
  end subroutine

  subroutine product(c, a, b)
    real(8), intent(out) :: c(:, :)
    real(8), intent(in) :: a(:, :), b(:, :)
    integer :: i, j, k
    c = 0
    do j = 1, size(c, 2)
      do k = 1, size(a, 2)
        do i = 1, size(c, 1)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine masked(n, out, a)
    integer, intent(in) :: n
    real, intent(inout) :: out(n)
    real, intent(in) :: a(n)
    integer :: i
    do concurrent (i = 1:n)
      out(i) = merge(sqrt(abs(a(i))), -a(i), a(i) > 0)
    end do
  end subroutine

  subroutine statistics(n, a, total)
    integer, intent(in) :: n, a(n)
    integer(8), intent(inout) :: total
    total = total + sum(a) + maxval(a) + count(a > 0)
  end subroutine

  subroutine sections(n, out, a)
    integer, intent(in) :: n, a(n)
    integer, intent(inout) :: out(n)
    out(2:n - 1) = a(3:n) - a(1:n - 2)
  end subroutine

  subroutine phases(n, out, z, w)
    integer, intent(in) :: n
    complex(8), intent(out) :: out(n)
    complex(8), intent(in) :: z(n), w
    out = z * w + conjg(z)
  end subroutine
end module

program arrays
  use kernels
  implicit none
  character(16), parameter :: names(8) = [character(16) :: 'daxpy', 'assumed_shape', 'jacobi', 'product', 'masked', &
    'statistics', 'sections', 'phases']
  integer, parameter :: rounds(8) = [66000, 35000, 40000, 870, 35000, 34000, 81000, 29000]
  integer, volatile :: length = 2043, side = 44
  real(8), allocatable :: x(:), y(:), a(:, :), b(:, :), c(:, :)
  real, allocatable :: f(:), g(:), h(:)
  integer, allocatable :: p(:), q(:)
  complex(8), allocatable :: z(:), out(:)
  integer(8) :: total
  character(16) :: wanted
  integer :: i, which

  if (command_argument_count() == 0) then
    print '(a)', (trim(names(i)), i = 1, size(names))
    stop 0, quiet = .true.
  end if
  call get_command_argument(1, wanted)
  which = findloc(names, wanted, 1)
  p = [(mod(i * 7919, 2001) - 1000, i = 1, length)]
  q = p
  x = p / 1024d0
  y = x(length:1:-1)
  f = real(x); g = real(y); h = f
  a = reshape(x, [side, side]); b = reshape(y, [side, side]); c = a
  z = cmplx(x(:length / 2), y(:length / 2), 8); out = z
  total = 0
  do i = 1, rounds(which)
    select case (which)
    case (1); call daxpy(length, 0.5d0, x, y)
    case (2); call assumed_shape(h, f, g)
    case (3); call jacobi(side, c, a)
    case (4); call product(c, a, b)
    case (5); call masked(length, h, f)
    case (6); call statistics(length, p, total)
    case (7); call sections(length, q, p)
    case (8); call phases(length / 2, out, z, (0.5d0, 0.25d0))
    end select
  end do
  print '(z16.16)', total + checksum(transfer(y, p)) + checksum(transfer(c, p)) + checksum(transfer(h, p)) &
    + checksum(transfer(out, p)) + checksum(q)
contains
  integer(8) function checksum(words)
    integer, intent(in) :: words(:)
    integer :: j
    checksum = 0
    do j = 1, size(words)
      checksum = modulo(checksum * 31 + words(j), 1000000007_8)
    end do
  end function
end program
