; RUN: llc -o /dev/null

@entry = global i32 0, partition "feature" ; <- ERROR
