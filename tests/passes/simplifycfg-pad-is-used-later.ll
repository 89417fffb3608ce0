; PASSES: simplifycfg
; The pads look alike, but `@use` must always get the first exception.

declare void @t()
declare void @use(ptr)
declare i32 @p(...)
define void @f() personality ptr @p {
entry:
  invoke void @t() to label %ok unwind label %first
second:
  %b = landingpad { ptr, i32 } catch ptr null
  br label %join
first:
  %a = landingpad { ptr, i32 } catch ptr null
  br label %join
join:
  %e = extractvalue { ptr, i32 } %a, 0
  invoke void @use(ptr %e) to label %ok unwind label %second
ok:
  ret void
}
