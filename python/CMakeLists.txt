
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The build folder's python/ holds a package that can be imported as it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/spargo)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spargo spargo/*.py spargo/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spargo/${file} ${package}/${file} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE spargo_cli)
# Symbols of the library stay inside, apart from those of any other copy in the process.
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
compile_together(_core "[a-z_]*\\.cpp")
# dlopen looks for NVRTC also where NVIDIA's wheels put it.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib")
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core DESTINATION spargo)
  install(FILES ${package}/_core.pyi DESTINATION spargo)
endif()
