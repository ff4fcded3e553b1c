# unit/test_NAME.c is portable and runs on both targets; unit/posix/ and unit/win32/ hold the rest.
# They are built where they run: under the sanitizers, and for Windows.
if(WIN32 OR SBX_SANITIZE)
  set(when ALL)
else()
  set(when)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(unit-tests ${when})
add_custom_target(fuzzers)

add_library(test_support STATIC EXCLUDE_FROM_ALL unit/support.c unit/pe_builder.c
  unit/${SBX_PLATFORM}/connection_pair.c)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ${SBX_LAYERS} cmocka)

file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c unit/${SBX_PLATFORM}/test_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_support $<TARGET_NAME_IF_EXISTS:sbx_guest>)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Programs with libsbx in them. The example is built by the tests, against an installed copy.
if(NOT SBX_FUZZ)
  add_library(library_host OBJECT library/host.c $<$<NOT:$<BOOL:${WIN32}>>:library/posix.c>)
  add_library(library_example OBJECT EXCLUDE_FROM_ALL ../samples/library/example.c)
  foreach(objects library_host library_example)
    target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${objects} PRIVATE sbx_warnings)
  endforeach()
  add_executable(host-shared $<TARGET_OBJECTS:library_host>)
  add_executable(host-static $<TARGET_OBJECTS:library_host>)
  target_link_libraries(host-shared PRIVATE libsbx)
  target_link_libraries(host-static PRIVATE libsbx_static)
endif()

if(WIN32)
  add_subdirectory(programs)
  add_subdirectory(wsb_double)
  add_subdirectory(container_double)
  return()
endif()

if(NOT SBX_SANITIZE AND NOT SBX_FUZZ)
  add_executable(bad-guest bad_guest/launcher.c)
  target_link_libraries(bad-guest PRIVATE -static sbx_warnings)
endif()

# Declared in every Linux tree, so that the linter knows their flags.
set(sources hook/markup.c linux/kernel_text.c windows/cmd_syntax.c windows/crash.c
  windows/crash_events.c windows/ui/records.c)
list(TRANSFORM sources PREPEND ../guest/)
add_library(guest_parsers STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(guest_parsers PUBLIC ../guest fuzz/win32)
target_link_libraries(guest_parsers PUBLIC sbx_wire)

file(GLOB sources CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  if(name MATCHES "^fuzz_guest_")
    target_link_libraries(${name} PRIVATE guest_parsers -fsanitize=fuzzer)
  else()
    target_link_libraries(${name} PRIVATE test_support -fsanitize=fuzzer)
  endif()
  add_dependencies(fuzzers ${name})
endforeach()
# A tree for fuzzing has no libsbx.
target_sources(fuzz_result_path PRIVATE ../src/lib/result.c ../src/lib/posix/host.c)
target_include_directories(fuzz_result_path PRIVATE ${PROJECT_SOURCE_DIR}/include)
