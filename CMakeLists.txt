cmake_minimum_required(VERSION 3.22)
project(spargo VERSION 0.1.0 LANGUAGES CXX)

option(SPARGO_BUILD_COMMAND "Build the command spargo" ${PROJECT_IS_TOP_LEVEL})
option(SPARGO_BUILD_C "Build spargo::c" ${PROJECT_IS_TOP_LEVEL})
option(SPARGO_BUILD_BENCH "Build spargo-bench" ${PROJECT_IS_TOP_LEVEL})
option(SPARGO_BENCH_PEERS "Build the other libraries that are found into spargo-bench" ON)
option(SPARGO_BUILD_TESTS "Build the tests and examples" OFF)
option(SPARGO_BUILD_PYTHON "Build the Python package, into python/ in the build folder" OFF)
option(SPARGO_BUILD_FUZZERS "Build the libFuzzer targets; needs clang and SPARGO_SANITIZE" OFF)
option(SPARGO_INSTALL "Give cmake --install the library and the commands" ${PROJECT_IS_TOP_LEVEL})
option(SPARGO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SPARGO_BUILD_MPI "Build spargo::mpi and spargo-mpi, where MPI is found" ON)
option(SPARGO_UNITY "Compile neighbouring sources as one" ON)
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
find_path(SPARGO_OPENCL_HEADERS CL/cl.h REQUIRED)
if(SPARGO_BUILD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings that MPI 3 removed")
  find_package(MPI QUIET COMPONENTS CXX)
endif()
include(GNUInstallDirs)
include(cmake/compile_by_folder.cmake)

# A project that adds spargo and names no build type would otherwise get it unoptimised.
add_compile_options("$<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:CXX>>:-O3;-DNDEBUG>")
if(SPARGO_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>"
                      $<$<BOOL:${SPARGO_BUILD_FUZZERS}>:-fsanitize=fuzzer-no-link>)
  add_link_options(${sanitizers})
endif()

# For the project's own targets, which may include the headers under src/.
add_library(spargo_internal INTERFACE)
target_include_directories(spargo_internal INTERFACE src)
set(fmt_library fmt::fmt)
if(SKBUILD)  # A wheel must not need one version of libfmt.
  set(fmt_library fmt::fmt-header-only)
endif()
set(runtime ${fmt_library} OpenMP::OpenMP_CXX Threads::Threads)
target_link_libraries(spargo_internal INTERFACE ${runtime})
target_compile_options(spargo_internal INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra $<$<BOOL:${SPARGO_WERROR}>:-Werror>>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(api/)?mpi/[a-z_]*\\.cpp$")
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*.kernel)
set(embedded ${PROJECT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}/src -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernels} cmake/embed_kernels.cmake
  VERBATIM)

# The direct solver's dense loops are compiled for each instruction set, and one is chosen at run time.
list(FILTER sources EXCLUDE REGEX "/src/direct/dense/loops\\.cpp$")
set(baseline_flags -Wno-psabi)
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx2 -mfma)
foreach(SPARGO_INSTRUCTION_SET baseline avx2 avx512)
  set(unit ${PROJECT_BINARY_DIR}/dense_loops_${SPARGO_INSTRUCTION_SET}.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT
       "#define SPARGO_INSTRUCTION_SET @SPARGO_INSTRUCTION_SET@\n#include \"direct/dense/loops.cpp\"\n")
  set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "${${SPARGO_INSTRUCTION_SET}_flags}")
  list(APPEND sources ${unit})
endforeach()

add_library(spargo ${sources} ${embedded})
add_library(spargo::spargo ALIAS spargo)
set_target_properties(spargo PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(spargo PUBLIC cxx_std_20)
target_include_directories(spargo PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(spargo SYSTEM PRIVATE ${SPARGO_OPENCL_HEADERS})
target_compile_definitions(spargo PRIVATE SPARGO_VERSION="${PROJECT_VERSION}")
# Only an explicit fma may fuse. The other flags let loops with square roots and selects use SIMD.
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_compile_options(spargo PRIVATE ${arithmetic})
target_link_libraries(spargo PRIVATE $<BUILD_INTERFACE:spargo_internal> ${runtime}
                                     ZLIB::ZLIB ${CMAKE_DL_LIBS})
# The hot loops stay alone.
compile_by_folder(spargo ALONE
  src/expression/loops.cpp src/expression/reducers.cpp src/expression/tile_code.cpp src/expression/walker.cpp
  src/vector/dense_on_host.cpp
  src/sparse/blocks_on_host.cpp src/sparse/dia.cpp src/sparse/sell_on_host.cpp src/sparse/product_on_host.cpp src/sparse/triangular/schedule_on_host.cpp
  src/direct/multifrontal.cpp src/direct/front_elimination.cpp src/direct/pivoting.cpp
  src/dual/product_on_host.cpp)

if(SPARGO_BUILD_MPI AND MPI_FOUND)
  file(GLOB mpi_sources CONFIGURE_DEPENDS src/mpi/*.cpp src/api/mpi/*.cpp)
  add_library(spargo_mpi ${mpi_sources})
  add_library(spargo::mpi ALIAS spargo_mpi)
  set_target_properties(spargo_mpi PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(spargo_mpi PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/mpi/include>)
  target_compile_options(spargo_mpi PRIVATE ${arithmetic})
  target_link_libraries(spargo_mpi PUBLIC spargo MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:spargo_internal>)
  compile_by_folder(spargo_mpi)
elseif(SPARGO_BUILD_MPI)
  message(STATUS "No MPI was found, so spargo::mpi and spargo-mpi are not built")
endif()

if(SPARGO_BUILD_COMMAND OR SPARGO_BUILD_BENCH OR SPARGO_BUILD_TESTS OR SPARGO_BUILD_PYTHON OR SPARGO_BUILD_FUZZERS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json 3 REQUIRED)
  add_subdirectory(cli)
endif()
if(SPARGO_BUILD_C OR SPARGO_BUILD_TESTS)
  find_package(nlohmann_json 3 REQUIRED)
  add_subdirectory(c)
endif()
if(SPARGO_BUILD_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(python)
endif()
if(SPARGO_INSTALL)
  include(cmake/install.cmake)
endif()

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
if(SPARGO_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
