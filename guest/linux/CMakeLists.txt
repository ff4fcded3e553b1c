add_executable(sbx-guest main.c command.c exec.c family.c kernel_text.c quota.c streams.c
  pod.c pod_desktop.c pod_methods.c pod_network.c
  ../common/carry.c ../common/files.c ../common/journal.c)
target_include_directories(sbx-guest PRIVATE ..)
# Stripped, because it reaches a pod in a ConfigMap, which holds 1 MiB.
target_link_options(sbx-guest PRIVATE -static -s)
set_target_properties(sbx-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SBX_OUTPUT}/lib/sbx/guest)
add_custom_command(TARGET sbx-guest POST_BUILD COMMAND chmod a+rx $<TARGET_FILE:sbx-guest>)
install(TARGETS sbx-guest DESTINATION lib/sbx/guest)

if(NOT SBX_SANITIZE AND NOT SBX_FUZZ)
  target_link_libraries(sbx-guest PRIVATE sbx_wire sbx_warnings)
  link_in_order(sbx-guest ${CMAKE_CURRENT_SOURCE_DIR}/guest.order)
  return()
endif()

# A sanitizer's run time cannot be static, so what the guest shares with sbx is compiled again.
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS -O1 -pthread -ffunction-sections)
set_property(TARGET sbx-guest PROPERTY COMPILE_OPTIONS -O1 -pthread)
target_link_options(sbx-guest PRIVATE -fno-sanitize=all)
foreach(shared sbx_wire sbx_base jansson)
  get_target_property(sources ${shared} SOURCES)
  add_library(plain_${shared} STATIC ${sources})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET plain_${shared} PROPERTY ${property} $<TARGET_PROPERTY:${shared},${property}>)
  endforeach()
  target_link_libraries(sbx-guest PRIVATE plain_${shared})
endforeach()
target_include_directories(sbx-guest PRIVATE $<TARGET_PROPERTY:sbx_wire,INCLUDE_DIRECTORIES>)
target_compile_definitions(sbx-guest PRIVATE $<TARGET_PROPERTY:sbx_wire,COMPILE_DEFINITIONS>)
