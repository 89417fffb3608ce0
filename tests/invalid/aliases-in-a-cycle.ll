; RUN: verify

@first = alias i32, ptr @second ; <- ERROR
@second = alias i32, ptr @first ; <- ERROR
