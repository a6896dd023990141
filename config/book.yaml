# What each edition prints in Tables 1.1 and 1.2. These values are only ever compared with.
# A study of an edition, with its `settings`, `rows` and `loss`, fails unless it gives every entry.

# C. M. Bishop, Pattern Recognition and Machine Learning
2006:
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

# C. M. Bishop and H. Bishop, Deep Learning: Foundations and Concepts; from a public transcription
2024:
  settings:
    generator: {random: legacy, seed: 0, function: sine, noise: 0.15, x: linspace}
    grid: {max_degree: 9, penalty: raw, through_origin: false}
  rows: 10
  loss: mean
  columns:
    - {table: "1.1", degree: 0, ln_lambda: -.inf, weights: [0.11]}
    - {table: "1.1", degree: 1, ln_lambda: -.inf, weights: [0.90, -1.58]}
    - {table: "1.1", degree: 3, ln_lambda: -.inf, weights: [0.12, 11.20, -33.67, 22.43]}
    - table: "1.1"
      degree: 9
      ln_lambda: -.inf
      weights: &unpenalised_2024
        [0.26, -66.13, 1665.69, -15566.61, 76321.23, -217389.15, 370626.48, -372051.47, 202540.70, -46080.94]
    - {table: "1.2", degree: 9, ln_lambda: -.inf, weights: *unpenalised_2024}
    - table: "1.2"
      degree: 9
      ln_lambda: -18
      weights: [0.26, 0.64, 43.68, -144.00, 57.90, 117.36, 9.87, -90.02, -70.90, 75.26]
    - table: "1.2"
      degree: 9
      ln_lambda: 0
      weights: [0.11, -0.07, -0.09, -0.07, -0.05, -0.04, -0.02, -0.01, -0.01, 0.00]
