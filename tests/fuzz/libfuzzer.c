/* libfuzzer.c - libFuzzer's way into the target that $FUZZ_TARGET names. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const FuzzTarget *target;
    target = target ? target : fuzz_target(getenv("FUZZ_TARGET"));
    fuzz_run(target, data, size);
    return 0;
}
