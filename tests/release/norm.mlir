// A model that was converted to f16 as a whole. The activations reach some hundreds, and their squares overflow.
func.func @main(%x: tensor<8x64xf16>) -> tensor<8x64xf16> {
  %gain = stablehlo.constant dense<2000.0> : tensor<8x64xf16>
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %hidden = stablehlo.multiply %x, %gain : tensor<8x64xf16> loc("model.py":11:8)
  %squares = stablehlo.multiply %hidden, %hidden : tensor<8x64xf16> loc("model.py":12:8)
  %total = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x64xf16>, tensor<f16>) -> tensor<8xf16> loc("model.py":12:8)
  %spread = stablehlo.sqrt %total : tensor<8xf16> loc("model.py":13:8)
  %spreads = stablehlo.broadcast_in_dim %spread, dims = [0] : (tensor<8xf16>) -> tensor<8x64xf16> loc("model.py":14:8)
  %shares = stablehlo.divide %squares, %spreads : tensor<8x64xf16> loc("model.py":14:8)
  return %shares : tensor<8x64xf16>
}
