# Decisions that `marketsim library build STUDY` recorded, replayed for nothing.
name: library
model: null                 # the library's name; null takes the only one
