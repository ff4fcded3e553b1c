# Linux maps the sixteen pages around each one that a program runs, and mapping them costs more than
# running them. So the objects that a short command reaches are linked side by side. bench/order.py
# writes the lists, from the map that the linker leaves. An outdated name costs only time.
include(CheckCSourceRuns)

# `list` has lines of an archive's name and some of its members'. The rest are more options to try.
function(link_in_order target list)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines REGEX "^lib")
  set(first "*/crt*.o(.text*) */*crt1.o(.text*) *.dir/*(.text*)\n")
  foreach(line ${lines})
    string(REPLACE " " ";" members ${line})
    list(POP_FRONT members archive)
    foreach(member ${members})
      string(APPEND first "*${archive}.a:${member}.o(.text*)\n")
    endforeach()
  endforeach()
  # The C library's string functions, for other processors than the lists were made on.
  foreach(kind evex rtm)
    string(APPEND first "*libc.a:*-${kind}*.o(.text*)\n")
  endforeach()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.ld)
  file(CONFIGURE OUTPUT ${script} CONTENT "SECTIONS {
    .fini.first : { KEEP(*(SORT_NONE(.fini))) }
    .text.first : { ${first} }
  } INSERT BEFORE .text;")

  # Not every linker can, and a C library that is too old for an option may crash at its start.
  get_target_property(CMAKE_REQUIRED_LINK_OPTIONS ${target} LINK_OPTIONS)
  list(APPEND CMAKE_REQUIRED_LINK_OPTIONS -T${script} ${ARGN})
  set(CMAKE_REQUIRED_FLAGS -fPIE)
  string(MAKE_C_IDENTIFIER SBX_ORDERS_${target} works)
  check_c_source_runs("int n, *volatile p = &n; int main(void) { return p != &n; }" ${works})
  if(${works})
    target_link_options(${target} PRIVATE -T${script} ${ARGN} -Wl,-Map=${CMAKE_BINARY_DIR}/${target}.map)
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
  endif()
endfunction()
