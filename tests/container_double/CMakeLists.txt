# sbx.exe, linked again with doubles in place of the few Win32 calls that Wine lacks.
add_executable(sbx-double ${PROJECT_SOURCE_DIR}/src/cli/main.c double.c)
target_link_libraries(sbx-double PRIVATE sbx_cli sbx_warnings)
foreach(name GetProcAddress OpenServiceW UpdateProcThreadAttribute CreateProcessW ResumeThread
    SetInformationJobObject GetTokenInformation
    GetKernelObjectSecurity SetKernelObjectSecurity SetNamedSecurityInfoW)
  target_link_options(sbx-double PRIVATE -Wl,--wrap=__imp_${name})
endforeach()
