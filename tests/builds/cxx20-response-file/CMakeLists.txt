# With CMake 3.28 or later, Ninja and clang++, the C++20 entries of compile_commands.json
# name a response file (@...modmap) that only exists later in the build.
cmake_minimum_required(VERSION 3.20...3.28)
project(p CXX Fortran)
find_package(s2s REQUIRED)
add_executable(p main.f90 helper.cpp)
target_compile_features(p PRIVATE cxx_std_20)
set_property(TARGET p PROPERTY LINKER_LANGUAGE Fortran)
s2s_rewrite(p)
