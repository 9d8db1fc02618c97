cmake_minimum_required(VERSION 3.22)
project(spargo VERSION 0.1.0 LANGUAGES CXX)

option(SPARGO_BUILD_TESTS "Build the tests and examples" OFF)
option(SPARGO_BUILD_BENCH "Build spargo-bench" ${PROJECT_IS_TOP_LEVEL})
option(SPARGO_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(SPARGO_OPENCL_HEADERS CL/cl.h REQUIRED)

# For the project's own targets, which may include the headers under src/.
add_library(spargo_internal INTERFACE)
target_include_directories(spargo_internal INTERFACE src)
target_link_libraries(spargo_internal INTERFACE fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)
target_compile_options(spargo_internal INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra $<$<BOOL:${SPARGO_WERROR}>:-Werror>>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*.kernel)
set(embedded ${PROJECT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}/src -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernels} cmake/embed_kernels.cmake
  VERBATIM)

add_library(spargo ${sources} ${embedded})
add_library(spargo::spargo ALIAS spargo)
set_target_properties(spargo PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(spargo PUBLIC cxx_std_20)
target_include_directories(spargo PUBLIC include)
target_include_directories(spargo SYSTEM PRIVATE ${SPARGO_OPENCL_HEADERS})
target_compile_definitions(spargo PRIVATE SPARGO_VERSION="${PROJECT_VERSION}" EIGEN_DONT_PARALLELIZE)
# Only an explicit fma may fuse. The other flags let loops with square roots and selects use SIMD.
target_compile_options(spargo PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(spargo PRIVATE spargo_internal Eigen3::Eigen ZLIB::ZLIB ${CMAKE_DL_LIBS})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(spargo_command ${command_sources})
set_target_properties(spargo_command PROPERTIES OUTPUT_NAME spargo)
target_link_libraries(spargo_command PRIVATE spargo spargo_internal CLI11::CLI11 nlohmann_json::nlohmann_json)

# Only benchmark peers and one example need nvcc.
if(SPARGO_BUILD_BENCH OR SPARGO_BUILD_TESTS)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
    endif()
    enable_language(CUDA)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it from 3.25.2 on.
    find_package(CUDAToolkit 12.4 QUIET)  # The first with cusparseSpMV_preprocess.
  endif()
endif()
if(SPARGO_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(SPARGO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
