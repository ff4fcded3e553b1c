cmake_minimum_required(VERSION 3.22)
project(sbx VERSION 0.1.0 LANGUAGES C)

option(SBX_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SBX_FUZZ "Build for libFuzzer (needs clang)" OFF)
set(SBX_OUTPUT ${PROJECT_BINARY_DIR} CACHE PATH "Where bin/ and lib/ go")
set(SBX_GUEST ${PROJECT_SOURCE_DIR}/build/windows/bin/guest CACHE PATH "The Windows build's guest")

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_USE_RESPONSE_FILE_FOR_INCLUDES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${SBX_OUTPUT}/bin)

if(WIN32)
  enable_language(RC)
  set(SBX_PLATFORM win32)
  # windows.h takes five times as long to read with all of its parts and the compiler's x86intrin.h,
  # which these include guards of GCC's and clang's keep out.
  set(SBX_WINDOWS_DEFINITIONS _WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000006
    UNICODE _UNICODE WIN32_LEAN_AND_MEAN
    _X86INTRIN_H_INCLUDED __X86INTRIN_H)
  add_compile_definitions(${SBX_WINDOWS_DEFINITIONS} __USE_MINGW_ANSI_STDIO=1)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-O2>)
  add_link_options(-static -s)
else()
  set(SBX_PLATFORM posix)
  add_compile_definitions(_GNU_SOURCE)
  add_compile_options(-g -pthread -fstack-protector-strong -ffunction-sections -fdata-sections)
  add_compile_options(-fPIC -fno-semantic-interposition) # libsbx.so is made of the same objects
  add_link_options(-pthread -Wl,--gc-sections,-z,relro,-z,now,--as-needed)
  if(SBX_SANITIZE OR SBX_FUZZ)
    add_compile_options($<IF:$<BOOL:${SBX_FUZZ}>,-O1,-O0> -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
  else()
    add_compile_options(-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  endif()
  if(SBX_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
  endif()
endif()

set(SBX_WARNINGS -Wall -Wextra -Werror -Wshadow -Wvla -Wstrict-prototypes -Wformat=2 -Wundef
  -Wwrite-strings -Wno-missing-field-initializers)
add_library(sbx_warnings INTERFACE)
target_compile_options(sbx_warnings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${SBX_WARNINGS}>")

include(cmake/embed.cmake)
include(cmake/libraries.cmake)
include(cmake/programs.cmake)

add_subdirectory(src)
if(WIN32)
  add_subdirectory(guest)
  windows_program(hello ${SBX_OUTPUT}/samples SOURCES samples/hello/hello.c OPTIONS -mwindows)
  windows_program(imitation ${SBX_OUTPUT}/samples SOURCES samples/imitation/imitation.c OPTIONS -lws2_32)
  add_subdirectory(samples)
  windows_program(window ${SBX_OUTPUT}/bench SOURCES bench/window.c OPTIONS -mwindows)
  windows_program(crowd ${SBX_OUTPUT}/bench SOURCES bench/crowd.c OPTIONS -mwindows)
else()
  add_subdirectory(guest/linux)
  add_subdirectory(packaging)
endif()
enable_testing()
add_subdirectory(tests)
