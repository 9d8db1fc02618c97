# A user's project with no C++, with the lines of docs/c.md and docs/fortran.md. BLOCKS is the folder that has those.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES C)
set(examples ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples)

add_executable(my_c_program ${examples}/c/heat.c)
include(${BLOCKS}/c_1.cmake.inc)
if(WITH_FORTRAN)
  enable_language(Fortran)
  add_executable(my_fortran_program ${examples}/fortran/springs.f90)
  include(${BLOCKS}/fortran_1.cmake.inc)
endif()
