# compile_together(target pattern...): the C++ sources whose paths match one pattern become one translation unit.
# Most of a small file's time goes to the headers, so this cuts a build to under half. A source belongs to the first
# pattern that it matches, and one that matches none is compiled alone.
function(compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SPARGO_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set(number 0)
  foreach(pattern IN LISTS ARGN)
    set(group ${sources})
    list(FILTER group INCLUDE REGEX "(^|/)(${pattern})$")
    list(FILTER sources EXCLUDE REGEX "(^|/)(${pattern})$")
    math(EXPR number "${number} + 1")
    set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${number})
  endforeach()
endfunction()
