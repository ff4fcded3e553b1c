# Small Windows programs and DLLs that must exist for both architectures.
#
#   windows_program(NAME FOLDER [DLL] SOURCES ... [OPTIONS ...])
#
# leaves FOLDER/NAME.exe and FOLDER/NAME32.exe. A CMake tree has one compiler, so the 32-bit twin is
# a plain command. OPTIONS go to the linker. A NAME.rc beside the first source is compiled in.
function(windows_program name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "DLL" "" "SOURCES;OPTIONS")
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(GET arg_SOURCES 0 first)
  get_filename_component(source_folder ${first} DIRECTORY)
  file(GLOB resources ${source_folder}/${name}.rc)
  file(GLOB headers ${source_folder}/*.h ${source_folder}/*.manifest)

  if(arg_DLL)
    add_library(${name} MODULE ${arg_SOURCES} ${resources})
    set(twin ${folder}/${name}32.dll)
    set(kind -shared -Wl,--kill-at)
  else()
    add_executable(${name} ${arg_SOURCES} ${resources})
    set(twin ${folder}/${name}32.exe)
    set(kind -municode)
    target_link_options(${name} PRIVATE -municode)
  endif()
  target_include_directories(${name} PRIVATE ${source_folder})
  target_link_libraries(${name} PRIVATE sbx_warnings ${arg_OPTIONS})
  set_target_properties(${name} PROPERTIES PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})

  list(TRANSFORM SBX_WINDOWS_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)
  set(object)
  if(resources)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}32.res.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${resources} ${headers}
      COMMAND i686-w64-mingw32-windres -I ${source_folder} ${resources} ${object})
  endif()
  add_custom_command(OUTPUT ${twin} DEPENDS ${arg_SOURCES} ${headers} ${object}
    COMMAND i686-w64-mingw32-gcc -std=gnu17 -O2 -s -static ${definitions}
      ${SBX_WARNINGS} ${kind} -I ${PROJECT_SOURCE_DIR}/guest -o ${twin}
      ${arg_SOURCES} ${object} ${arg_OPTIONS})
  add_custom_target(${name}32 ALL DEPENDS ${twin})
endfunction()
