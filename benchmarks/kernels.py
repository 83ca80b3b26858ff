"""What remove-redundant-casts does to the final assembly of GPU kernels. It needs mlir-opt-22 and ptxas, and no GPU."""

import sys

import castopt
from benchmarks.assembly import CHIPS, counts
from benchmarks.gpu_models import Writer, attention, convolution, gemm, long_norm, norm

WITH_NEEDLESS_ROUND_TRIPS = (gemm, convolution, attention, norm)


def main():
    print("Each figure is given before the pass, after it, and for the kernel written without the round trip.")
    print(f"{'kernel':13}{'chip':8}{'conversions':>15}{'registers':>15}{'scratch bytes':>21}")
    is_past_a_limit = False
    for model in (*WITH_NEEDLESS_ROUND_TRIPS, long_norm):
        for target, chip in CHIPS.items():
            given = model(Writer(target, "f16"))
            optimized = castopt.optimize(given, f"remove-redundant-casts{{target={target}}}")
            before, after, direct = (counts(text, target) for text in (given, optimized, model(Writer(target, "f32"))))
            most_conversions = (direct if model in WITH_NEEDLESS_ROUND_TRIPS else before).conversions
            is_past = after.conversions > most_conversions or after.scratch > before.scratch
            is_past_a_limit |= is_past
            cells = (f"{number:{width}}" for *row, width in zip(before, after, direct, (5, 5, 7)) for number in row)
            print(f"{model.__name__:13}{chip:8}{''.join(cells)}", *["past its limit"] if is_past else [], flush=True)
    return int(is_past_a_limit)


if __name__ == "__main__":
    sys.exit(main())
