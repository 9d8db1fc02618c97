# It is always shared, and shows only the C names, so a program in any language links it with no other flag.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(spargo_c SHARED ${sources})
add_library(spargo::c ALIAS spargo_c)
target_include_directories(spargo_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(spargo_c PRIVATE SPARGO_VERSION="${PROJECT_VERSION}")
target_compile_options(spargo_c PRIVATE -O1)
target_link_libraries(spargo_c PRIVATE $<BUILD_INTERFACE:spargo> $<BUILD_INTERFACE:spargo_internal>
                                       $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# After a dlclose, the library's threads would still sleep in its code.
target_link_options(spargo_c PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete)
compile_by_folder(spargo_c)
