# A layer is a folder: its own sources, and those of its posix/ or win32/ subfolder.
set(layers)
macro(layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/${SBX_PLATFORM}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(sbx_${name} STATIC ${sources})
  target_link_libraries(sbx_${name} PUBLIC ${layers} ${ARGN} PRIVATE sbx_warnings)
  target_compile_options(sbx_${name} PRIVATE -Wmissing-prototypes)
  list(PREPEND layers sbx_${name})
endmacro()

layer(base jansson $<$<BOOL:${WIN32}>:ntdll>)
target_include_directories(sbx_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(sbx_base PUBLIC SBX_VERSION="${PROJECT_VERSION}")
layer(http llhttp $<$<BOOL:${WIN32}>:ws2_32> ${CMAKE_DL_LIBS})
layer(wire zlib)
layer(policy yaml)
if(NOT WIN32)
  layer(net)
endif()
layer(workspace zlib)
layer(backend)
# What needs no Windows is built everywhere, so that its tests run under the sanitizers.
file(GLOB sources CONFIGURE_DEPENDS backend/wsb/*.c backend/wsb/${SBX_PLATFORM}/*.c
  backend/appcontainer/*.c backend/appcontainer/${SBX_PLATFORM}/*.c)
target_sources(sbx_backend PRIVATE ${sources})
layer(sandbox)
file(GLOB sources CONFIGURE_DEPENDS sandbox/remote/*.c)
target_sources(sbx_sandbox PRIVATE ${sources})
layer(analysis)
layer(report spng)
embed(sbx_report sbx_report_style report/report.css)
layer(flow)
layer(clients)
embed(sbx_clients sbx_skill ../skills/sbx/SKILL.md)
layer(ops)
embed(sbx_ops sbx_powershell_module ops/powershell/Sbx.psm1)
embed(sbx_ops sbx_powershell_runner ops/powershell/run.ps1)
layer(mcp)
layer(view)
file(GLOB page CONFIGURE_DEPENDS view/page/*)
foreach(file ${page})
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER sbx_view_${name} symbol)
  embed(sbx_view ${symbol} ${file})
endforeach()
layer(server sqlite)
embed(sbx_server sbx_openapi_frame server/openapi.json)
layer(cli)
foreach(shell bash zsh fish)
  embed(sbx_cli sbx_completions_${shell} cli/completions/sbx.${shell})
endforeach()
embed(sbx_cli sbx_apparmor_profile ../packaging/debian/apparmor)
set(SBX_LAYERS ${layers} PARENT_SCOPE)

add_executable(sbx cli/main.c)
target_link_libraries(sbx PRIVATE sbx_cli sbx_warnings)
add_executable(sandbox-mcp cli/main.c)
target_compile_definitions(sandbox-mcp PRIVATE SBX_IMPLIED_COMMAND="mcp")
target_link_libraries(sandbox-mcp PRIVATE sbx_cli sbx_warnings)
install(TARGETS sbx sandbox-mcp)

if(NOT WIN32)
  add_executable(generate-seccomp backend/jail/generate/seccomp.c)
  target_link_libraries(generate-seccomp PRIVATE seccomp sbx_warnings)
  set_target_properties(generate-seccomp PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
  add_custom_command(OUTPUT seccomp_filter.c DEPENDS generate-seccomp
    COMMAND generate-seccomp seccomp_filter.c)

  file(GLOB sources CONFIGURE_DEPENDS backend/image/*.c backend/jail/*.c backend/kubernetes/*.c
    backend/linux/*.c backend/wine/*.c)
  target_sources(sbx_backend PRIVATE ${sources} seccomp_filter.c)
  embed(sbx_backend sbx_wine_recipe backend/wine/recipe.sh)
  embed(sbx_backend sbx_wine_powershell_script backend/wine/powershell.sh)

  add_executable(sbx-wine-init ../guest/linux/wine_init.c)
  target_link_libraries(sbx-wine-init PRIVATE sbx_warnings)
  # It runs inside the jail, where a sanitizer's run time cannot.
  target_compile_options(sbx-wine-init PRIVATE -fno-sanitize=all)
  target_link_options(sbx-wine-init PRIVATE -fno-sanitize=all)
  set_target_properties(sbx-wine-init PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${SBX_OUTPUT}/lib/sbx/guest)
  add_custom_command(TARGET sbx-wine-init POST_BUILD COMMAND chmod a+rx $<TARGET_FILE:sbx-wine-init>)
  install(TARGETS sbx-wine-init DESTINATION lib/sbx/guest)

  # The guest comes from the Windows build. A copy, so that bin/ and lib/ can be moved together.
  file(GLOB guest_files CONFIGURE_DEPENDS ${SBX_GUEST}/*)
  add_custom_command(OUTPUT guest.stamp DEPENDS ${guest_files}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${SBX_GUEST} ${SBX_OUTPUT}/lib/sbx/guest
    COMMAND chmod -R a+rX ${SBX_OUTPUT}/lib/sbx/guest
    COMMAND touch guest.stamp)
  add_custom_target(guest ALL DEPENDS guest.stamp)
  install(DIRECTORY ${SBX_GUEST} DESTINATION lib/sbx)

  # So do the samples of the self-test.
  get_filename_component(samples ${SBX_GUEST}/../samples ABSOLUTE)
  file(GLOB_RECURSE sample_files CONFIGURE_DEPENDS ${samples}/*)
  add_custom_command(OUTPUT samples.stamp DEPENDS ${sample_files}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${samples} ${SBX_OUTPUT}/lib/sbx/samples
    COMMAND chmod -R a+rX ${SBX_OUTPUT}/lib/sbx/samples
    COMMAND touch samples.stamp)
  add_custom_target(samples ALL DEPENDS samples.stamp)
  install(DIRECTORY ${samples} DESTINATION lib/sbx)
endif()

if(NOT SBX_FUZZ)
  include(${PROJECT_SOURCE_DIR}/cmake/libsbx.cmake)
endif()
