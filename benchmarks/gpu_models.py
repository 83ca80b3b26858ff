"""GPU kernels, each written twice: with a needless round trip through f16, as a front end leaves it, and without."""

from typing import NamedTuple

_CONSTANTS = "\n".join(f"%c{number} = arith.constant {number} : index" for number in (0, 1, 2, 3, 4, 8, 16, 64))
_HALVES, _FLOATS = "memref<?xf16>", "memref<?xf32>"
_WIDE = "vector<4xf32>"
_TILES = range(4)


class Writer(NamedTuple):
    """Writes the ops that differ between the two vendors, or between the two versions."""

    target: str
    between: str  # the type of the intermediate values: f16, or f32 in the version without the round trip

    @property
    def tile(self):
        return f"vector<4x{self.between}>"

    def narrow(self, result, value, type_="vector<4x{}>"):
        return self._cast("truncf", result, value, type_.format("f32"), type_.format(self.between))

    def widen(self, result, value, type_="vector<4x{}>"):
        return self._cast("extf", result, value, type_.format(self.between), type_.format("f32"))

    def _cast(self, op, result, value, source, target):
        # With nothing to convert, the cast only gives the value its new name, and the lowering drops it.
        name = "builtin.unrealized_conversion_cast" if source == target else f"arith.{op}"
        return f"{result} = {name} {value} : {source} to {target}"

    def product(self, result, left, right, total):
        """Adds a product to a tile of four f32. `left` and `right` are each a thread's four f16 of a matrix."""
        if self.target == "rocdl":
            types = f"vector<4xf16>, vector<4xf16>, {_WIDE}"
            return f"{result} = amdgpu.mfma 16x16x16 {left} * {right} + {total} blgp = none : {types}"
        return f"""
            {result}_a = vector.shape_cast {left} : vector<4xf16> to vector<2x2xf16>
            {result}_both = vector.shape_cast {right} : vector<4xf16> to vector<2x2xf16>
            {result}_b = vector.extract_strided_slice {result}_both {{offsets = [0], sizes = [1], strides = [1]}}
              : vector<2x2xf16> to vector<1x2xf16>
            {result}_c = vector.shape_cast {total} : {_WIDE} to vector<2x2xf32>
            {result}_d = nvgpu.mma.sync({result}_a, {result}_b, {result}_c) {{mmaShape = [16, 8, 8]}}
              : (vector<2x2xf16>, vector<1x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
            {result} = vector.shape_cast {result}_d : vector<2x2xf32> to {_WIDE}"""

    def maximum_of_neighbours(self, result, value):
        if self.target == "nvvm":  # NVIDIA has no shuffle of an f16.
            types = f"({self.between}) -> {self.between}"
            return f"{result} = gpu.subgroup_reduce maxnumf {value} cluster(size = 2) : {types}"
        return f"""
            %lane = arith.constant 16 : i32
            %lanes = arith.constant 64 : i32
            %other, %valid = gpu.shuffle xor {value}, %lane, %lanes : {self.between}
            {result} = arith.maxnumf {value}, %other : {self.between}"""


def _kernel(arguments, body, private=""):
    attribution = f"private(%own: {private})" if private else ""
    return f"""gpu.module @benchmark {{
      gpu.func @kernel({arguments}, %n: index) {attribution} kernel {{
        {_CONSTANTS}
        %zeros = arith.constant dense<0.0> : {_WIDE}
        %thread = gpu.thread_id x
        %first = arith.muli %thread, %c16 : index
        {body}
        gpu.return
      }}
    }}"""


def _load(result, buffer, base, offset, element="f16"):
    return f"""{result}_at = arith.addi {base}, {offset} : index
        {result} = vector.load {buffer}[{result}_at] : memref<?x{element}>, vector<4x{element}>"""


def gemm(writer):
    """Four tiles of sums, which reach a bias and a relu through a private buffer."""
    own, tiles = f"memref<4x4x{writer.between}, #gpu.address_space<private>>", ", ".join([writer.tile] * 4)
    steps = (
        f"""%column{tile} = arith.constant {4096 * tile} : index
        {_load(f"%b{tile}", "%B", "%k", f"%column{tile}")}
        {writer.widen(f"%before{tile}", f"%sum{tile}")}
        {writer.product(f"%after{tile}", "%a", f"%b{tile}", f"%before{tile}")}
        {writer.narrow(f"%next{tile}", f"%after{tile}")}"""
        for tile in _TILES
    )
    stores = (f"vector.store %total#{tile}, %own[%c{tile}, %c0] : {own}, {writer.tile}" for tile in _TILES)
    body = [
        f"%start = arith.constant dense<0.0> : {writer.tile}",
        "%total:4 = scf.for %k = %c0 to %n step %c4",
        f"  iter_args({', '.join(f'%sum{tile} = %start' for tile in _TILES)}) -> ({tiles}) {{",
        _load("%a", "%A", "%first", "%k"),
        *steps,
        f"scf.yield {', '.join(f'%next{tile}' for tile in _TILES)} : {tiles}\n}}",
        *stores,
        f"""scf.for %tile = %c0 to %c4 step %c1 {{
          %stored = vector.load %own[%tile, %c0] : {own}, {writer.tile}
          {writer.widen("%product", "%stored")}
          %offset = arith.muli %tile, %c4 : index
          {_load("%bias", "%biases", "%first", "%offset", "f32")}
          %biased = arith.addf %product, %bias : {_WIDE}
          %relu = arith.maximumf %biased, %zeros : {_WIDE}
          %result = arith.truncf %relu : {_WIDE} to vector<4xf16>
          vector.store %result, %out[%bias_at] : {_HALVES}, vector<4xf16>
        }}""",
    ]
    return _kernel(f"%A: {_HALVES}, %B: {_HALVES}, %biases: {_FLOATS}, %out: {_HALVES}", "\n".join(body), own)


def convolution(writer):
    """A 3x3 window. With the round trip, the sums go to the output and are read back for the bias."""
    through_output = f"""vector.store %total, %out[%first] : {_HALVES}, vector<4xf16>
        %stored = vector.load %out[%first] : {_HALVES}, vector<4xf16>"""
    is_rounded = writer.between == "f16"
    body = f"""
        %start = arith.constant dense<0.0> : {writer.tile}
        %total = scf.for %y = %c0 to %c3 step %c1 iter_args(%rows = %start) -> {writer.tile} {{
          %row = scf.for %x = %c0 to %c3 step %c1 iter_args(%columns = %rows) -> {writer.tile} {{
            %pixel = affine.apply affine_map<(t, y, x) -> (t + 4096 * y + 64 * x)>(%first, %y, %x)
            %tap = affine.apply affine_map<(y, x) -> (192 * y + 64 * x)>(%y, %x)
            %column = scf.for %k = %c0 to %n step %c4 iter_args(%sum = %columns) -> {writer.tile} {{
              {_load("%a", "%image", "%pixel", "%k")}
              {_load("%b", "%filter", "%tap", "%k")}
              {writer.widen("%before", "%sum")}
              {writer.product("%after", "%a", "%b", "%before")}
              {writer.narrow("%next", "%after")}
              scf.yield %next : {writer.tile}
            }}
            scf.yield %column : {writer.tile}
          }}
          scf.yield %row : {writer.tile}
        }}
        {_load("%bias", "%biases", "%first", "%c0", "f32")}
        {through_output if is_rounded else ""}
        {writer.widen("%product", "%stored" if is_rounded else "%total")}
        %biased = arith.addf %product, %bias : {_WIDE}
        %result = arith.truncf %biased : {_WIDE} to vector<4xf16>
        vector.store %result, %out[%first] : {_HALVES}, vector<4xf16>"""
    return _kernel(f"%image: {_HALVES}, %filter: {_HALVES}, %biases: {_FLOATS}, %out: {_HALVES}", body)


def attention(writer):
    """The scores need no rounding. The probabilities do, for the second product, and their sum must agree with it."""
    body = f"""
        %least = arith.constant 0xFF800000 : f32
        %zero = arith.constant 0.0 : f32
        {_load("%q", "%Q", "%first", "%c0")}
        %last:3 = scf.for %k = %c0 to %n step %c4
            iter_args(%o = %zeros, %m = %least, %l = %zero) -> ({_WIDE}, f32, f32) {{
          {_load("%key", "%K", "%first", "%k")}
          {_load("%value", "%V", "%first", "%k")}
          {writer.product("%product", "%q", "%key", "%zeros")}
          {writer.narrow("%scores", "%product")}
          {writer.widen("%wide", "%scores")}
          %own_max = vector.reduction <maxnumf>, %scores : {writer.tile} into {writer.between}
          {writer.maximum_of_neighbours("%row_max", "%own_max")}
          {writer.widen("%wide_max", "%row_max", "{}")}
          %max = arith.maxnumf %m, %wide_max : f32
          %maxima = vector.broadcast %max : f32 to {_WIDE}
          %shifted = arith.subf %wide, %maxima : {_WIDE}
          %exact = math.exp2 %shifted : {_WIDE}
          %p = arith.truncf %exact : {_WIDE} to vector<4xf16>
          %p_wide = arith.extf %p : vector<4xf16> to {_WIDE}
          %p_sum = vector.reduction <add>, %p_wide : {_WIDE} into f32
          %change = arith.subf %m, %max : f32
          %factor = math.exp2 %change : f32
          %l_scaled = arith.mulf %l, %factor : f32
          %l_next = arith.addf %l_scaled, %p_sum : f32
          %factors = vector.broadcast %factor : f32 to {_WIDE}
          %o_scaled = arith.mulf %o, %factors : {_WIDE}
          {writer.product("%o_next", "%p", "%value", "%o_scaled")}
          scf.yield %o_next, %max, %l_next : {_WIDE}, f32, f32
        }}
        %sums = vector.broadcast %last#2 : f32 to {_WIDE}
        %mean = arith.divf %last#0, %sums : {_WIDE}
        %result = arith.truncf %mean : {_WIDE} to vector<4xf16>
        vector.store %result, %out[%first] : {_HALVES}, vector<4xf16>"""
    return _kernel(f"%Q: {_HALVES}, %K: {_HALVES}, %V: {_HALVES}, %out: {_HALVES}", body)


def norm(writer, length=16):
    """An RMS norm of `x + residual`. Each thread keeps its part of that sum while the squares are added up."""
    own = f"memref<{length}x{writer.between}, #gpu.address_space<private>>"
    body = f"""
        %length = arith.constant {length} : index
        %epsilon = arith.constant 1.0e-5 : f32
        %share = arith.constant {1 / (32 * length):e} : f32
        scf.for %i = %c0 to %length step %c4 {{
          {_load("%x", "%X", "%first", "%i", "f32")}
          {_load("%r", "%residual", "%first", "%i", "f32")}
          %sum = arith.addf %x, %r : {_WIDE}
          {writer.narrow("%kept", "%sum")}
          vector.store %kept, %own[%i] : {own}, {writer.tile}
        }}
        %squares = scf.for %i = %c0 to %length step %c4 iter_args(%partial = %zeros) -> {_WIDE} {{
          %kept = vector.load %own[%i] : {own}, {writer.tile}
          {writer.widen("%h", "%kept")}
          %next = vector.fma %h, %h, %partial : {_WIDE}
          scf.yield %next : {_WIDE}
        }}
        %of_thread = vector.reduction <add>, %squares : {_WIDE} into f32
        %of_row = gpu.subgroup_reduce add %of_thread : (f32) -> f32
        %mean = arith.mulf %of_row, %share : f32
        %positive = arith.addf %mean, %epsilon : f32
        %scale = math.rsqrt %positive : f32
        %scales = vector.broadcast %scale : f32 to {_WIDE}
        scf.for %i = %c0 to %length step %c4 {{
          %kept = vector.load %own[%i] : {own}, {writer.tile}
          {writer.widen("%h", "%kept")}
          %scaled = arith.mulf %h, %scales : {_WIDE}
          %result = arith.truncf %scaled : {_WIDE} to vector<4xf16>
          %at = arith.addi %first, %i : index
          vector.store %result, %out[%at] : {_HALVES}, vector<4xf16>
        }}"""
    return _kernel(f"%X: {_FLOATS}, %residual: {_FLOATS}, %out: {_HALVES}", body, own)


def long_norm(writer):
    """Here the round trip halves a large buffer, so it is not needless."""
    return norm(writer, length=512)
