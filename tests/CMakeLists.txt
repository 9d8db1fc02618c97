find_package(GTest REQUIRED)
include(GoogleTest)

# The manual's code. Each block must have a test that includes it.
include(${PROJECT_SOURCE_DIR}/cmake/extract_blocks.cmake)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  extract_blocks(${page} ${CMAKE_CURRENT_BINARY_DIR}/blocks)
endforeach()
include_directories(${CMAKE_CURRENT_BINARY_DIR}/blocks)
foreach(user docs/pages_test.cpp docs/pages_on_cuda.cu mpi/manual_test.cpp package/CMakeLists.txt)
  file(READ ${user} text)
  string(REGEX MATCHALL "[A-Za-z_0-9.]+\\.inc" included "${text}")
  list(REMOVE_ITEM blocks ${included})
endforeach()
if(blocks)
  message(SEND_ERROR "No test includes these blocks of the manual: ${blocks}")
endif()

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi/[a-z_]*\\.cpp$")
add_library(spargo_test_support OBJECT support.cpp)
target_include_directories(spargo_test_support PUBLIC .)
target_compile_options(spargo_test_support PUBLIC -ffp-contract=off INTERFACE -O0)
target_link_libraries(spargo_test_support PUBLIC spargo spargo_internal GTest::gtest nlohmann_json::nlohmann_json)
add_executable(spargo-tests ${sources})
target_include_directories(spargo-tests SYSTEM PRIVATE ${SPARGO_OPENCL_HEADERS})
target_link_libraries(spargo-tests PRIVATE spargo_test_support GTest::gtest_main ZLIB::ZLIB ${CMAKE_DL_LIBS})
# cuda.h renames the driver's functions with macros, so its one user stays apart.
compile_together(spargo-tests "cuda_api_test\\.cpp" "(cli|device|docs|io|kernels)/[a-z_]*\\.cpp" "(expression|vector)/[a-z_]*\\.cpp"
                 "(dual|sparse)/[a-z_]*\\.cpp" "(precond|solver)/[a-z_]*\\.cpp")
add_executable(spargo-test-global-vector device/global_vector.cpp)
target_link_libraries(spargo-test-global-vector PRIVATE spargo spargo_internal)
add_dependencies(spargo-tests spargo_command spargo-test-global-vector)

# Only clang can link the fuzzers. This keeps their source compiling.
add_library(spargo_fuzz_source OBJECT fuzz/readers.cpp)
target_compile_definitions(spargo_fuzz_source PRIVATE SPARGO_FUZZED="config")
target_compile_options(spargo_fuzz_source PRIVATE -O0)
target_link_libraries(spargo_fuzz_source PRIVATE spargo_cli)

find_path(SPARGO_CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(SPARGO_CUDA_HEADERS)
  target_include_directories(spargo-tests SYSTEM PRIVATE ${SPARGO_CUDA_HEADERS})
endif()

# Tests run side by side, so idle threads must sleep. PoCL would otherwise compile each kernel twice.
set(dump ${CMAKE_CURRENT_BINARY_DIR}/kernels)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake "
  set(ENV{SPARGO_CACHE} \"${CMAKE_CURRENT_BINARY_DIR}/cache\")
  set(ENV{SPARGO_DUMP} \"${dump}\")
  set(ENV{OMP_WAIT_POLICY} passive)
  set(ENV{OMPI_ALLOW_RUN_AS_ROOT} 1)
  set(ENV{OMPI_ALLOW_RUN_AS_ROOT_CONFIRM} 1)
  set(ENV{OMPI_MCA_rmaps_base_oversubscribe} 1)
  set(ENV{PRTE_MCA_rmaps_default_mapping_policy} :oversubscribe)
  set(ENV{POCL_WORK_GROUP_SPECIALIZATION} 0)")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

# The other tests dump every kernel that they use, and the last ones compile all of those with NVRTC.
add_test(NAME forget_dumped_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${dump})
set_tests_properties(forget_dumped_kernels PROPERTIES FIXTURES_SETUP empty_dump)
gtest_discover_tests(spargo-tests TEST_FILTER "-DumpedKernels.*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES FIXTURES_REQUIRED empty_dump TIMEOUT 900)
gtest_discover_tests(spargo-tests TEST_FILTER "DumpedKernels.*" DISCOVERY_TIMEOUT 60
                     PROPERTIES FIXTURES_CLEANUP empty_dump)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example-${name} ${source})
  target_compile_options(example-${name} PRIVATE -Wall -Wextra $<$<BOOL:${SPARGO_WERROR}>:-Werror>)
  target_link_libraries(example-${name} PRIVATE spargo::spargo)
  add_test(NAME example.${name} COMMAND example-${name})
endforeach()

if(TARGET spargo_mpi)
  file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
  add_executable(spargo-mpi-tests ${mpi_sources})
  target_link_libraries(spargo-mpi-tests PRIVATE spargo_test_support spargo_mpi)
  compile_together(spargo-mpi-tests "[a-z_]*\\.cpp")
  add_dependencies(spargo-tests spargo-mpi)
  target_compile_definitions(spargo-tests PRIVATE SPARGO_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  foreach(device cpu opencl cuda)
    set(counts 1 2 3 4)
    if(device STREQUAL opencl)  # On PoCL each rank compiles each new kernel, which takes minutes.
      set(counts 1 2)
    endif()
    foreach(ranks IN LISTS counts)
      add_test(NAME mpi.${device}.${ranks}
               COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:spargo-mpi-tests> ${device})
      set_tests_properties(mpi.${device}.${ranks} PROPERTIES PROCESSORS ${ranks} ENVIRONMENT OMP_NUM_THREADS=1
                           SKIP_REGULAR_EXPRESSION "no such device" FIXTURES_REQUIRED empty_dump TIMEOUT 900)
      if(ranks GREATER 1)  # One rank compiles the kernels, and the others find them in the cache.
        set_tests_properties(mpi.${device}.${ranks} PROPERTIES DEPENDS mpi.${device}.1)
      endif()
    endforeach()
  endforeach()
  add_executable(example-distributed ${PROJECT_SOURCE_DIR}/examples/mpi/distributed.cpp)
  target_link_libraries(example-distributed PRIVATE spargo::mpi)
  add_test(NAME example.distributed COMMAND ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:example-distributed>)
  set_tests_properties(example.distributed PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
endif()

if(CUDAToolkit_FOUND)
  foreach(source ${PROJECT_SOURCE_DIR}/examples/assembly.cu docs/pages_on_cuda.cu)
    get_filename_component(name ${source} NAME_WE)
    add_executable(example-${name} ${source})
    set_target_properties(example-${name} PROPERTIES CUDA_STANDARD 20)
    target_link_libraries(example-${name} PRIVATE spargo::spargo)
    add_test(NAME example.${name} COMMAND example-${name})
    set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()

if(SPARGO_INSTALL AND NOT SPARGO_SANITIZE)
  add_test(NAME package.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/install.sh ${PROJECT_BINARY_DIR}
                                        $<TARGET_EXISTS:spargo_mpi>)
endif()

if(SPARGO_BUILD_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file IN LISTS python_tests)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${file})
    set_tests_properties(python.${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                         SKIP_RETURN_CODE 5 FIXTURES_REQUIRED empty_dump TIMEOUT 900)
  endforeach()
endif()

if(TARGET spargo-bench)
  foreach(suite spmv cg trsv ilu amg)
    add_test(NAME bench.${suite} COMMAND spargo-bench ${suite} --device cpu --only gallery:cloud:12 --rounds 1 --no-peers)
  endforeach()
  add_test(NAME bench.matrix_products COMMAND spargo-bench spmv --device cpu --only gallery:cloud:12 --rounds 1 --no-peers
                                              --set columns columns-by-rows square square-again)
  add_test(NAME bench.dual COMMAND spargo-bench dual --device cpu --set small --rounds 1)
  add_test(NAME bench.vector COMMAND spargo-bench vector --device cpu --set small --rounds 1 --no-peers)
endif()
