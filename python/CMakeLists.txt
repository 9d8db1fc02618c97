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
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE spargo spargo_internal)
# Symbols of the library stay inside, apart from those of any other copy in the process.
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
compile_by_folder(_core)
# dlopen looks for NVRTC also where NVIDIA's wheels put it.
set(nvrtc_wheels "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "${nvrtc_wheels}")
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

add_custom_command(OUTPUT ${package}/_keywords.py
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_keywords.py ${package}
  DEPENDS _core write_keywords.py
  VERBATIM)
add_custom_target(spargo_python ALL
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:spargo_command> ${package}/_command
  DEPENDS ${package}/_keywords.py
  VERBATIM)
add_dependencies(spargo_python _core_stub spargo_command)

if(SKBUILD)
  set_target_properties(spargo_command PROPERTIES OUTPUT_NAME _command INSTALL_RPATH "${nvrtc_wheels}")
  install(TARGETS _core spargo_command DESTINATION spargo)
  install(FILES ${package}/_core.pyi ${package}/_keywords.py DESTINATION spargo)
endif()
