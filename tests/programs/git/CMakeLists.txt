windows_program(git ${programs}/git SOURCES git.c)
