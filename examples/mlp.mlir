// A model in f32. Its inputs are in the hundreds, so the input of the third layer would overflow f16.
func.func @main(%x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %w1 = stablehlo.constant dense<[[0.06, -0.07, 0.32, 0.05], [-0.27, 0.18, 0.65, 0.47], [-0.35, -0.63, -0.31, 0.02], [-1.16, -0.11, -0.62, -0.37]]> : tensor<4x4xf32>
  %w2 = stablehlo.constant dense<[[-163.3, -94.9, 123.5, 312.8], [-38.6, 409.9, -199.6, 105.5], [271.0, 28.2, -223.0, -276.5], [-137.3, 66.1, -302.9, -62.8]]> : tensor<4x4xf32>
  %w3 = stablehlo.constant dense<[[-0.0003, 0.0011, 0.0004, 0.0007], [-0.0013, -0.0003, 0.0016, 0.0030], [-0.0025, 0.0030, 0.0027, 0.0016], [0.0005, -0.0006, 0.0029, 0.0039]]> : tensor<4x4xf32>
  %w4 = stablehlo.constant dense<[[0.90, 0.66, 0.18, -0.60], [-0.00, 0.33, -0.64, 0.20], [0.21, 0.35, -0.59, -0.33], [-0.22, -0.58, 0.87, -0.25]]> : tensor<4x4xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<8x4xf32>
  %h1 = stablehlo.dot %x, %w1 : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32> loc("model.py":11:8)
  %active = stablehlo.maximum %h1, %zeros : tensor<8x4xf32> loc("model.py":11:8)
  %h2 = stablehlo.dot %active, %w2 : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32> loc("model.py":12:8)
  %h3 = stablehlo.dot %h2, %w3 : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32> loc("model.py":13:8)
  %y = stablehlo.dot %h3, %w4 : (tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<8x4xf32> loc("model.py":14:8)
  return %y : tensor<8x4xf32>
}
