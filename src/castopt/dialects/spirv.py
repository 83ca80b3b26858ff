"""The casts and functions of the SPIR-V dialect."""

from castopt.dialects.definitions import ANYTHING, CAST_TO, TERMINATOR, TO, casts, define, pure
from castopt.ir.spec import Role, Trait

TAKES = {"spirv": "i8 i16 i32 i64 f16 bf16 f32 f64"}

# A module may be allowed to store and resize a small type, and nothing else. So no other cast is given one.
_COMPUTED = "i32 i64 f32 f64"
_TRAITS = (Trait.LOOSE, Trait.SAME_SHAPES)

DEFINITIONS = [
    *casts(
        "spirv",
        CAST_TO,
        {"FConvert": "resize-float", "SConvert": "resize-signed", "UConvert": "resize-unsigned"},
        *_TRAITS,
    ),
    *casts(
        "spirv",
        CAST_TO,
        {
            "ConvertSToF": "signed-to-float",
            "ConvertUToF": "unsigned-to-float",
            "ConvertFToS": "float-to-signed",
            "ConvertFToU": "float-to-unsigned",
        },
        *_TRAITS,
        takes=_COMPUTED,
    ),
    *casts("spirv", CAST_TO, {"Bitcast": "bitcast"}, Trait.SOMETIMES, *_TRAITS, takes=_COMPUTED),
    *pure("spirv: Bitcast", TO, Trait.READS_BITS),  # a bitcast of pointers, or one that splits or joins elements
    *define("spirv: func", Role.FUNCTION, ANYTHING, Trait.DECLARES),
    *define("spirv: Return ReturnValue", Role.RETURN, TERMINATOR),
]
