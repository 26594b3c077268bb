/* embed.h - puts a file of the source tree into a program, as a string. Its .am must name the file
 * among the object's prerequisites. */
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")))
