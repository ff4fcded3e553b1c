# Static builds of the libraries that scripts/fetch-libraries.sh unpacked. Their own build files
# probe for dozens of systems, which takes longer than compiling them for our two.
set(SBX_LIBRARIES ${PROJECT_SOURCE_DIR}/build/libraries CACHE PATH "The libraries' sources")
set(generated ${PROJECT_BINARY_DIR}/generated)

function(library name include)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${include} ${generated})
  target_compile_options(${name} PRIVATE -w -fmacro-prefix-map=${SBX_LIBRARIES}/=)
endfunction()

set(json_inline inline)
set(json_have_long_long 1)
set(json_have_localeconv 0)
set(json_have_atomic_builtins 1)
set(json_have_sync_builtins 1)
configure_file(${SBX_LIBRARIES}/jansson/src/jansson_config.h.in ${generated}/jansson_config.h @ONLY)
file(CONFIGURE OUTPUT ${generated}/jansson_private_config.h CONTENT "")
file(GLOB sources ${SBX_LIBRARIES}/jansson/src/*.c)
library(jansson ${SBX_LIBRARIES}/jansson/src ${sources})
target_compile_definitions(jansson PRIVATE
  HAVE_STDINT_H HAVE_UNISTD_H HAVE_FCNTL_H HAVE_SYS_TYPES_H HAVE_SYS_STAT_H HAVE_SCHED_H
  NDEBUG HAVE_ATOMIC_BUILTINS HAVE_GETPID INITIAL_HASHTABLE_ORDER=3
  $<$<NOT:$<BOOL:${WIN32}>>:USE_URANDOM HAVE_SCHED_YIELD>)

file(GLOB sources ${SBX_LIBRARIES}/libyaml/src/*.c)
library(yaml ${SBX_LIBRARIES}/libyaml/include ${sources})
target_compile_definitions(yaml PUBLIC YAML_DECLARE_STATIC PRIVATE
  YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=0 YAML_VERSION_STRING="0.2")

file(GLOB sources ${SBX_LIBRARIES}/zlib/*.c)
list(FILTER sources EXCLUDE REGEX "/gz[a-z]+\\.c$")
library(zlib ${SBX_LIBRARIES}/zlib ${sources})
# Sliding its hash table is half of making a PNG, unless that loop is vectorised.
target_compile_options(zlib PRIVATE -O3)

library(spng ${SBX_LIBRARIES}/libspng/spng ${SBX_LIBRARIES}/libspng/spng/spng.c)
target_compile_definitions(spng PUBLIC SPNG_STATIC PRIVATE SPNG_DISABLE_TARGET_CLONES)
# Only gamma correction, which we never ask for, would make every start of sbx load libm.
file(CONFIGURE OUTPUT ${generated}/no_gamma.h
  CONTENT "#include <math.h>\n#include <stdlib.h>\n#define pow(x, y) (abort(), 0)\n")
target_compile_options(spng PRIVATE -include ${generated}/no_gamma.h)
target_link_libraries(spng PUBLIC zlib m)

file(GLOB sources ${SBX_LIBRARIES}/libllhttp/src/*.c)
library(llhttp ${SBX_LIBRARIES}/libllhttp/include ${sources})
target_compile_definitions(llhttp PRIVATE dllexport=unused) # or libsbx.dll would export it

# The server's few small queries gain nothing from optimising, which would take a minute.
library(sqlite ${SBX_LIBRARIES}/sqlite3 ${SBX_LIBRARIES}/sqlite3/sqlite3.c)
target_compile_options(sqlite PRIVATE -g0 -fno-sanitize=all $<IF:$<BOOL:${SBX_SANITIZE}>,-O0,-Og>)
target_compile_definitions(sqlite PRIVATE SQLITE_THREADSAFE=2 SQLITE_DEFAULT_MEMSTATUS=0
  SQLITE_DQS=0 SQLITE_MAX_WORKER_THREADS=0 SQLITE_MAX_MMAP_SIZE=0 SQLITE_UNTESTABLE HAVE_USLEEP)
foreach(feature AUTHORIZATION AUTOVACUUM DATETIME_FUNCS DEPRECATED DESERIALIZE INCRBLOB
    INTEGRITY_CHECK JSON LOAD_EXTENSION SHARED_CACHE TRACE UTF16)
  target_compile_definitions(sqlite PRIVATE SQLITE_OMIT_${feature})
endforeach()

library(cmocka ${SBX_LIBRARIES}/cmocka/include ${SBX_LIBRARIES}/cmocka/src/cmocka.c)
target_compile_definitions(cmocka PUBLIC CMOCKA_STATIC PRIVATE
  HAVE_INTTYPES_H HAVE_MALLOC_H HAVE_SIGNAL_H HAVE_STRINGS_H HAVE_STRUCT_TIMESPEC HAVE_SNPRINTF
  HAVE_VSNPRINTF HAVE_GCC_THREAD_LOCAL_STORAGE)
target_compile_options(cmocka PRIVATE -UUNICODE) # it hands Win32 narrow strings
