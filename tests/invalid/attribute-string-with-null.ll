; RUN: verify
@variable = global i8 0 "key"="one\00two" ; <- variable
declare void @function() "one\00two" ; <- function
