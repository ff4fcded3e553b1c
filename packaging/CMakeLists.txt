# What an installation has besides the programs and the library.
set(sbx_help_files
  man share/man/man1/sbx.1
  bash share/bash-completion/completions/sbx
  zsh share/zsh/site-functions/_sbx
  fish share/fish/vendor_completions.d/sbx.fish)
while(sbx_help_files)
  list(POP_FRONT sbx_help_files topic path)
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  add_custom_command(OUTPUT sbx.${topic} DEPENDS sbx COMMAND sbx help ${topic} >sbx.${topic})
  list(APPEND generated_files sbx.${topic})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sbx.${topic} DESTINATION ${folder} RENAME ${name})
endwhile()
add_custom_target(help-files ALL DEPENDS ${generated_files})

install(FILES sbx.service Caddyfile DESTINATION share/doc/sbx/packaging)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/sbx)
install(DIRECTORY ../docs DESTINATION share/doc/sbx)
