# The libraries with their headers, a CMake package, pkg-config files and the commands. All of it can be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spargo)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(install_library target headers description requires libraries)
  # The ABI may change in any release.
  set_target_properties(${target} PROPERTIES SOVERSION ${PROJECT_VERSION} INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE spargo:: FILE ${target}-targets.cmake DESTINATION ${package_folder})
  install(DIRECTORY ${headers}/ TYPE INCLUDE)
  string(REPLACE _ - name ${target})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(BUILD_SHARED_LIBS)
  install_library(spargo include "Sparse linear solvers for GPUs and CPUs" "" "")
else()
  install_library(spargo include "Sparse linear solvers for GPUs and CPUs" "fmt, zlib" "${OpenMP_CXX_FLAGS} -pthread -ldl")
endif()
if(TARGET spargo_mpi)
  set_target_properties(spargo_mpi PROPERTIES EXPORT_NAME mpi)
  install_library(spargo_mpi src/mpi/include "spargo over MPI ranks; build with mpicxx" spargo "")
endif()

configure_file(cmake/spargo-config.cmake.in spargo-config.cmake @ONLY)
write_basic_package_version_file(spargo-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/spargo-config.cmake ${PROJECT_BINARY_DIR}/spargo-config-version.cmake
        DESTINATION ${package_folder})

foreach(command spargo_command spargo-mpi)
  if(TARGET ${command})
    set_target_properties(${command} PROPERTIES INSTALL_RPATH $ORIGIN/${lib_from_bin})
    install(TARGETS ${command})
  endif()
endforeach()
