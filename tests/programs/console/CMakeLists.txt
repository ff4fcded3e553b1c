windows_program(console ${programs} SOURCES console.c)
