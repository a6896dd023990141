# What C. M. Bishop, Pattern Recognition and Machine Learning (2006), prints in Tables 1.1 and 1.2.
# These values are only ever compared with.

# A study with `book: true` and these settings fails unless it gives every entry below.
settings:
  generator: {random: book, seed: 1144108930, function: sine, noise: 0.3, x: linspace, test_size: 1000}
  grid: {max_degree: 9, ln_lambda: {from: -35, to: 0, count: 100}, penalty: raw, through_origin: false}
rows: 10
loss: mean

columns:
  - {table: "1.1", degree: 0, ln_lambda: -.inf, weights: [0.19]}
  - {table: "1.1", degree: 1, ln_lambda: -.inf, weights: [0.82, -1.27]}
  - {table: "1.1", degree: 3, ln_lambda: -.inf, weights: [0.31, 7.99, -25.43, 17.37]}
  - table: "1.1"
    degree: 9
    ln_lambda: -.inf
    weights: &unpenalised
      [0.35, 232.37, -5321.83, 48568.31, -231639.30, 640042.26, -1061800.52, 1042400.18, -557682.99, 125201.43]
  - {table: "1.2", degree: 9, ln_lambda: -.inf, weights: *unpenalised}
  - table: "1.2"
    degree: 9
    ln_lambda: -18
    rounded: true # from the ln λ with the least test error
    weights: [0.35, 4.74, -0.77, -31.97, -3.89, 55.28, 41.32, -45.95, -91.53, 72.68]
  - table: "1.2"
    degree: 9
    ln_lambda: 0
    weights: [0.13, -0.05, -0.06, -0.05, -0.03, -0.02, -0.01, -0.00, 0.00, 0.01]
