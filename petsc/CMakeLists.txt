file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(spargo_petsc MODULE ${sources})
target_compile_options(spargo_petsc PRIVATE -O1)
target_link_libraries(spargo_petsc PRIVATE spargo_mpi spargo_internal PkgConfig::PETSC)
# PetscFinalize closes the plug-in while the library's threads still sleep in its code.
target_link_options(spargo_petsc PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete)
compile_by_folder(spargo_petsc)
