cmake_minimum_required(VERSION 3.16)
project(example C)

find_package(sbx 0.1 REQUIRED)

add_executable(example example.c)
target_link_libraries(example PRIVATE sbx::sbx)

add_executable(example-static example.c)
target_link_libraries(example-static PRIVATE sbx::static)
