// A layer whose weight lies in a file, for inputs of any length. write_inputs.py writes that file, and some samples.
util.global private @gain = #stream.parameter.named<"model"::"gain"> : tensor<64xf32>
func.func @main(%x: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %gain = util.global.load @gain : tensor<64xf32>
  %scaled = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%gain : tensor<64xf32>) outs(%x : tensor<?x64xf32>) {
  ^bb0(%weight: f32, %value: f32):
    %product = arith.mulf %weight, %value : f32
    %half = arith.truncf %product : f32 to f16
    %wide = arith.extf %half : f16 to f32
    linalg.yield %wide : f32
  } -> tensor<?x64xf32>
  return %scaled : tensor<?x64xf32>
}
